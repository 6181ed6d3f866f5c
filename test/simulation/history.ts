import type { Fact } from '../../src/core/ledger/facts.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { entryPath, ledgerFolder, type StoredEntry } from '../../src/storage/ledgerFormat.js';
import type { SimulatedEnvironment } from './world.js';

/** An object's ledger, read as plain JSON: the demands must not rest on the fold that they test. */
export async function historyOf(world: SimulatedEnvironment, object: ObjectSettings) {
  const entries: StoredEntry[] = [];
  for (let text; (text = await world.state.text(entryPath(ledgerFolder(object), entries.length + 1)));) {
    entries.push(JSON.parse(text));
  }
  const facts = entries.flatMap(({ facts, atMs, token }) =>
    facts.map((fact) => ({ ...fact, atMs, writer: token.split('-')[0] })),
  );
  const ofType = <Type extends Fact['type']>(...types: Type[]) =>
    facts.filter((fact): fact is Extract<(typeof facts)[number], { type: Type }> => types.includes(fact.type as Type));
  return { object, entries, ofType };
}

export type History = Awaited<ReturnType<typeof historyOf>>;
