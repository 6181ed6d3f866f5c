import { expect, it } from 'vitest';
import { IGNORED_KEYS } from '../../src/config/objectKeys.js';
import { allOptions } from '../../src/config/reference.js';

function table(scope) {
  const rows = allOptions()
    .filter((option) => option.scope === scope)
    .map((option) => [
      `\`${option.key}\``,
      option.type,
      option.default ? `\`${option.default}\`` : (option.otherwise ?? ''),
      option.meaning,
    ]);
  return [['Key', 'Type', 'Default', 'Meaning'], Array(4).fill('---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

it('keeps docs/settings.md up to date (npm run docs writes it)', async () => {
  const page = `# Settings

Generated from the settings' schema by \`npm run docs\`. [Configuration](configuration.md) explains how files and layers work.

## Main file

The main file can also have \`Defaults\`, \`Connections\` and \`Objects\`.

${table('main')}

## Defaults, connections and objects

${table('object')}

These EasyFabric keys are accepted and have no effect: ${IGNORED_KEYS.map((key) => `\`${key}\``).join(', ')}.
\`MaxSkipHours\` is not read; use \`BronzeMaxUnchangedHours\`.
`;
  await expect(page).toMatchFileSnapshot('../../docs/settings.md');
});
