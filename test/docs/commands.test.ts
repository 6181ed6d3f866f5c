import type { Command } from 'commander';
import { expect, it } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { markdownTable } from '../support/markdown.js';

const sentence = (text: string) => `${text[0].toUpperCase()}${text.slice(1)}.`;

const optionsOf = ({ options }: Command) =>
  markdownTable(
    ['Option', 'Meaning'],
    options.map(({ flags, description, mandatory }) => [
      `\`${flags}\``,
      sentence(description) + (mandatory ? ' It is required.' : ''),
    ]),
  );

function sectionsOf(command: Command, name: string): string[] {
  if (command.commands.length > 0) return command.commands.flatMap((sub) => sectionsOf(sub, `${name} ${sub.name()}`));
  const usage = `\`${name} ${command.usage()}\``;
  const options = command.options.length > 0 ? [optionsOf(command)] : [];
  return [`## ${name}`, usage, sentence(command.description()), ...options];
}

it('keeps docs/commands.md up to date (npm run docs writes it)', async () => {
  const program = createProgram(() => undefined);
  const page = `# Commands

Generated from the command's own help by \`npm run docs\`. [JSON output](json.md) has the fields that \`--json\` prints.

An object is named as \`orders\`, or as \`acme/orders\` where that is ambiguous. \`pull\`, \`load\`, \`maintain\`, \`deliveries\`,
\`status\` and \`wait\` also take a connection, or a glob such as \`'stock_*'\`. If an object and a connection have the same
name, it means the object.

A command exits with 0 when it has done its work, and with 2 for wrong usage or a wrong configuration. It exits with 1 if
a delivery was held, is quarantined or has failed, or if [a source is stale](concepts.md#run-and-pull).

These options apply to every command:

${optionsOf(program)}

${sectionsOf(program, 'landfall').join('\n\n')}
`;
  await expect(page).toMatchFileSnapshot('../../docs/commands.md');
});
