import { expect, it } from 'vitest';
import { IGNORED_KEYS } from '../../src/config/objectKeys.js';
import { allOptions, type Option } from '../../src/config/reference.js';
import { anchorOf, markdownTable } from '../support/markdown.js';

/** Each task has the keys at which its stretches of the schema start, so a new key joins the one before it. */
const TASKS: Record<Option['scope'], Record<string, string[]>> = {
  main: {
    'Places and secrets': ['Keyvault'],
    Events: ['Events'],
    'Alerts and the page': ['Alerts', 'Heartbeat'],
    Groups: ['Groups'],
    'The process': ['TickSeconds'],
  },
  object: {
    'Connect to a source': ['ConnectionName'],
    'Name an object and choose its files': ['SourceFolder', 'IsActive'],
    'Decide when to pull': ['ExpectedFiles', 'BronzeLoadViolationAction'],
    'Report late suppliers': ['BronzeMaxFileAgeHours', 'TimeZone', 'Owner'],
    'Archive and delete files': ['KeepLandedDays', 'MoveFilesToArchive', 'VacuumDays'],
    'Run scripts': ['ScriptName'],
    'Hand off': ['PreBronzeNotebook'],
    'Write a table': ['LoadTable', 'LoadMemoryMB'],
    'Read a file': ['DecryptionKeySecret', 'FileType', 'JsonPath'],
    'Choose columns and types': ['NullValues', 'PathColumns'],
    'Check a delivery': ['BronzeChecksumMismatchSeverity', 'MaxBadRows'],
  },
};

function sectionsOf(scope: Option['scope']) {
  const tasks = Object.entries(TASKS[scope]).map(([title, starts]) => ({ title, starts, rows: [] as string[][] }));
  const options = allOptions().filter((option) => option.scope === scope);
  expect(options.map(({ key }) => key)).toEqual(expect.arrayContaining(tasks.flatMap(({ starts }) => starts)));
  let [task] = tasks;
  for (const { key, type, default: fixed, otherwise, meaning } of options) {
    task = tasks.find(({ starts }) => starts.includes(key)) ?? task;
    task.rows.push([`\`${key}\``, type, fixed ? `\`${fixed}\`` : (otherwise ?? ''), meaning]);
  }
  return [
    tasks.map(({ title }) => `- [${title}](#${anchorOf(title)})`).join('\n'),
    ...tasks.map(({ title, rows }) => `### ${title}\n\n${markdownTable(['Key', 'Type', 'Default', 'Meaning'], rows)}`),
  ].join('\n\n');
}

it('keeps docs/settings.md up to date (npm run docs writes it)', async () => {
  const page = `# Settings

Generated from the settings' schema by \`npm run docs\`. [Configuration](configuration.md) explains how files and layers work.
The main file's own keys come first, and then those of [defaults, connections and objects](#defaults-connections-and-objects).

## Main file

The main file can also have \`Defaults\`, \`Connections\` and \`Objects\`.

${sectionsOf('main')}

## Defaults, connections and objects

${sectionsOf('object')}

These EasyFabric keys are accepted and have no effect: ${IGNORED_KEYS.map((key) => `\`${key}\``).join(', ')}.
\`MaxSkipHours\` is not read; use \`BronzeMaxUnchangedHours\`.
`;
  await expect(page).toMatchFileSnapshot('../../docs/settings.md');
});
