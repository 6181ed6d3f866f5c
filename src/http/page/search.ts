import { namesWith } from '../../core/ledger/audits.js';
import { HEALTH_STATES, isLate, type AnyStatus } from '../../insights/status/status.js';
import { remarksOn } from '../../insights/status/statusViews.js';

const FILES_IN_PAGE = 20;

function* fileNamesOf({ state }: AnyStatus): Generator<string> {
  for (const files of [state.held, state.settled, state.pulled]) yield* files.keys();
  for (const { audit } of state.deliveries.runs.values()) yield* namesWith(audit, 'rejected');
}

/** The text that a search matches against. It has only the latest file names, since there can be very many. */
export function searchTextOf(status: AnyStatus, nowMs: number): string {
  const { object, health, state } = status;
  const files = new Set(
    [...state.held.keys(), ...(state.pulled.size <= FILES_IN_PAGE ? state.pulled.keys() : [])].slice(0, FILES_IN_PAGE),
  );
  const states = [`is:${health}`, ...(isLate(status) ? ['is:late'] : [])];
  return [object.id, ...states, object.owner ?? '', ...remarksOn(status, nowMs), ...files].join(' ').toLowerCase();
}

function hasFile(status: AnyStatus, word: string): boolean {
  for (const name of fileNamesOf(status)) if (name.toLowerCase().includes(word)) return true;
  return false;
}

/**
 * The name of a state means that state, and not the same letters in a message or a name. The browser runs this function
 * too, so it may use nothing from outside itself.
 */
export function matchesWord(word: string, text: string, id: string, states: readonly string[]): boolean {
  return states.includes(word) ? text.includes(`is:${word}`) || id.split(/[^a-z]/).includes(word) : text.includes(word);
}

/** Every word must match. The server also knows the files that are not in the page. */
export function matchesQuery(status: AnyStatus, query: string, nowMs: number): boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return true;
  const [text, id] = [searchTextOf(status, nowMs), status.object.id.toLowerCase()];
  const mayBeFile = (word: string) => !word.startsWith('is:') && !HEALTH_STATES.some((health) => health === word);
  return words.every(
    (word) => matchesWord(word, text, id, HEALTH_STATES) || (mayBeFile(word) && hasFile(status, word)),
  );
}
