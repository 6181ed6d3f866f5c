import { HEALTH_STATES } from '../../insights/status/status.js';
import { matchesWord } from './search.js';

/**
 * Filters rows as the user types, by the rule of search.ts. A served page also fetches itself again, and replaces each
 * element that has `data-part`. The search box is in none, so typing and refreshing do not disturb each other.
 */
export const SCRIPT = `
const STATES = ${JSON.stringify(HEALTH_STATES)};
const REFRESH_MS = 30000, RETRY_MS = 5000, SOON_MS = 2000, TIMEOUT_MS = 15000, TYPING_MS = 250;
const box = document.querySelector('input[name=q]');
const refreshes = document.body.hasAttribute('data-refreshes');
let timer, latest;
const matchesWord = ${matchesWord.toString()};

// A form leads to #history, and its work may go on for a while.
const pauseMs = () => (location.hash === '#history' && performance.now() < REFRESH_MS ? SOON_MS : REFRESH_MS);

function filter() {
  const words = box.value.toLowerCase().split(/\\s+/);
  const rows = [...document.querySelectorAll('[data-words]')];
  for (const row of rows) row.hidden = !words.every((word) => matchesWord(word, row.dataset.words, row.dataset.id, STATES));
  document.querySelector('#none').hidden = rows.some((row) => !row.hidden);
}

function refreshIn(ms) {
  clearTimeout(timer);
  latest = undefined;
  timer = setTimeout(() => document.hidden || refresh(), ms);
}

function replaceParts(fresh) {
  for (const part of document.querySelectorAll('[data-part]')) {
    const next = fresh.getElementById(part.id);
    const opened = [...part.querySelectorAll('details')].map((details) => details.open);
    next.querySelectorAll('details').forEach((details, at) => (details.open = opened[at]));
    if (next.isEqualNode(part)) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.href;
    part.replaceWith(next);
    if (focused) [...next.querySelectorAll('a')].find((link) => link.href === focused)?.focus({ preventScroll: true });
  }
  document.title = fresh.title;
}

async function refresh() {
  const own = (latest = {});
  let isStale = false;
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (own !== latest) return;
    // An object that has been removed has a page that says so.
    if (!response.ok && response.status !== 404) throw new Error(response.statusText);
    replaceParts(fresh);
  } catch {
    if (own !== latest) return;
    isStale = true;
    document.title = 'Out of date · Landfall';
  }
  document.querySelector('#outdated').hidden = !isStale;
  refreshIn(isStale ? RETRY_MS : pauseMs());
}

function search() {
  filter();
  if (!refreshes) return;
  const url = new URL(location.origin + location.pathname + location.search);
  if (box.value === '') url.searchParams.delete('q');
  else url.searchParams.set('q', box.value);
  history.replaceState(null, '', url.search || './');
  refreshIn(TYPING_MS);
}

box?.addEventListener('input', search);
if (refreshes) {
  refreshIn(pauseMs());
  document.addEventListener('visibilitychange', () => document.hidden || refreshIn(0));
  // After Back, the browser may restore the box, the list, both or neither. The address decides.
  addEventListener('pageshow', ({ persisted }) => {
    if (box) box.value = new URLSearchParams(location.search).get('q') ?? '';
    if (persisted) refreshIn(0);
  });
} else if (box) {
  addEventListener('pageshow', filter);
  box.form.addEventListener('submit', (event) => event.preventDefault());
  for (const link of document.querySelectorAll('.tools nav a')) {
    link.addEventListener('click', (event) => {
      event.preventDefault();
      box.value = new URL(link.href).searchParams.get('q');
      filter();
    });
  }
}`;
