import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { freePort, inRepository, run } from '../deploy/repository.js';
import { eventually } from '../support/landfall.js';
import { filesIn, tempFolder } from '../support/project.js';
import { buildImage } from './dockerfile.js';
import { expectPythonScriptRuns } from './python.js';

it(
  "builds by the Dockerfile's steps, and runs the Compose trial as a plain user until SIGTERM",
  { timeout: 900_000 },
  async () => {
    const folder = tempFolder();
    chmodSync(folder, 0o755);
    const port = await freePort();
    const image = await buildImage(folder, port);
    const inImage = (path: string) => join(image.root, path);
    const { ENTRYPOINT, CMD, HEALTHCHECK } = image.commands;
    const execute = ([program, ...args]: string[]) => run(program, args, image.options);
    const isHealthy = () =>
      execute(HEALTHCHECK).then(
        () => true,
        () => false,
      );

    expect((await execute(['node', '--version'])).stdout).toMatch(/^v24\./);
    expect(['rxjs', 'typescript'].filter((name) => existsSync(inImage(`app/node_modules/${name}`)))).toEqual(['rxjs']);
    expect(image.user?.uid).toBeGreaterThan(0);
    expect(await isHealthy()).toBe(false);

    const adopter =
      'orphan=$(sleep 9 >&- 2>&- & echo $!); awk "/PPid/ { print \\$2 }" /proc/$orphan/status; kill $orphan';
    const init = ENTRYPOINT.slice(0, -1);
    const [adoptedBy, first] = (await execute([...init, 'sh', '-c', `${adopter}; echo $PPID`])).stdout.split('\n');
    expect(adoptedBy, 'the entry point adopts orphans').toBe(first);

    const compose = await run('docker-compose', [
      '-f',
      inRepository('deploy/compose.yaml'),
      'config',
      '--format',
      'json',
    ]);
    const { environment, volumes } = JSON.parse(compose.stdout).services.landfall;
    const project = volumes.find(({ target }) => target === '/config').source;
    Object.assign(image.env, environment);
    image.copyMoved(join(project, 'landfall.yaml'), inImage('config/landfall.yaml'));
    mkdirSync(inImage('config/inbox'));
    mkdirSync(inImage('overrides'));
    writeFileSync(inImage('overrides/landfall.yaml'), '{"Keyvault":"","Defaults":{"WindowQuietSeconds":0.2}}');
    expect((await execute([...ENTRYPOINT, 'validate', '--strict'])).stdout).toContain('is valid');
    expect((await execute([...ENTRYPOINT, 'config', 'show'])).stdout).toMatch(/WindowQuietSeconds +0\.2 /);

    const child = spawn(ENTRYPOINT[0], [...ENTRYPOINT.slice(1), ...CMD], {
      ...image.options,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const exited = once(child, 'close');
    // The init cannot pass SIGKILL on.
    onTestFinished(async () => void (child.kill('SIGTERM'), await exited));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    await eventually(async () => child.exitCode !== null || (await isHealthy()));
    expect(child.exitCode, output).toBeNull();

    writeFileSync(inImage('config/inbox/orders.csv'), 'id\n1\n');
    await eventually(() => output.includes('"type":"pull"'));
    const [landed] = filesIn(inImage('data/lakehouse')).filter((name) => name.endsWith('_orders.csv'));
    expect(readFileSync(inImage(`data/lakehouse/${landed}`), 'utf8')).toBe('id\n1\n');
    expect(statSync(inImage(`data/lakehouse/${landed}`)).uid).not.toBe(0);

    child.kill('SIGHUP');
    await eventually(() => output.includes('The configuration was reloaded.'));
    const headers = { authorization: `Bearer ${environment.LANDFALL_SECRET_PAGE_KEY}` };
    expect(await (await fetch(`http://127.0.0.1:${port}/runbook`, { headers })).text()).toContain('id="overdue"');

    child.kill('SIGTERM');
    expect(await exited, output).toEqual([0, null]);
    expect(await isHealthy()).toBe(false);

    // This machine's python3 stands in for the one that a user adds to the image.
    await expectPythonScriptRuns((args) => execute([...ENTRYPOINT, ...args]), inImage('overrides'));
  },
);
