import { defineConfig } from 'vitest/config';

// Without these, DefaultAzureCredential would call the cloud metadata address. Nothing listens on port 9.
const env = {
  AZURE_TOKEN_CREDENTIALS: 'ManagedIdentityCredential',
  IDENTITY_ENDPOINT: 'http://127.0.0.1:9/token',
  IDENTITY_HEADER: 'none',
  AWS_EC2_METADATA_DISABLED: 'true',
};
const shared = { env, setupFiles: ['test/support/setup.ts'], testTimeout: 60_000, hookTimeout: 60_000 };

/** What needs a build, a server or DuckDB, or runs for long. The inner loop leaves it out. */
const SLOW = [
  'test/{interop,e2e,simulation,deploy,sinks}/**',
  'test/api/{fluent,archive,sharePoint}.test.ts',
  'test/effects/{scripts,fabric}/**',
  'test/tables/{*.test.ts,read/**}',
  'test/storage/{contract,blobStore,causes,sftpStore,s3Store}.test.ts',
  'test/streams/sources/eventHub.test.ts',
];

export default defineConfig({
  test: {
    // The default leaves a core free, which on two cores means one worker.
    maxWorkers: '100%',
    projects: [
      { test: { ...shared, name: 'main', include: ['test/**/*.test.ts'], exclude: ['test/interop/**'] } },
      // A part of main. Its files share their modules, since importing them takes longer than the tests.
      { test: { ...shared, name: 'unit', include: ['test/**/*.test.ts'], exclude: SLOW, isolate: false } },
      { test: { ...shared, name: 'interop', include: ['test/interop/**/*.test.ts'] } },
    ],
  },
});
