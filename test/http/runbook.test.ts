import { expect, it } from 'vitest';
import { NOTICE_KINDS } from '../../src/core/ledger/facts.js';
import { runbookView } from '../../src/http/page/runbookView.js';
import { readRunbook } from '../../src/insights/runbook.js';

it('has a section for each kind of report, and for each of its own links', async () => {
  const page = String(await runbookView(await readRunbook()));
  const links = [...page.matchAll(/href="#?([^"]*)"/g)].map(([, anchor]) => anchor);
  const wanted = [...NOTICE_KINDS.filter((kind) => kind !== 'group_ready'), ...links];
  expect(wanted.filter((anchor) => !page.includes(` id="${anchor}"`))).toEqual([]);
});
