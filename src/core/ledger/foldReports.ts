import { noteEntry } from './entryIndex.js';
import type { Fact } from './facts.js';
import { causeKey, openedBy, repeatedAt } from './openReports.js';
import { isSnoozed, type MutableState } from './state.js';

type ReportingFact = Extract<Fact, { type: 'snooze' | 'snooze_cleared' | 'report' | 'reworded' | 'muted' }>;

export function noteReport(state: MutableState, fact: ReportingFact, atMs: number): void {
  const { reports, muted } = state;
  switch (fact.type) {
    case 'snooze':
      if (!isSnoozed(state, atMs)) muted.clear();
      state.snooze = { untilMs: fact.untilMs, reason: fact.reason };
      for (const report of reports.values()) report.muted = true;
      break;
    case 'snooze_cleared':
      state.snooze = undefined;
      break;
    case 'report':
      noteEntry(state.trail.report, state.entries);
      muted.delete(fact.kind);
      if (fact.state === 'resolved') reports.delete(fact.kind);
      else reports.set(fact.kind, openedBy(fact, atMs, reports.get(fact.kind)));
      break;
    case 'reworded': {
      const open = reports.get(fact.kind);
      if (!open) break;
      const { message, cause, run, delivery, names, details } = fact;
      open.fired.causeKey ??= causeKey(fact);
      Object.assign(open, { message, cause, run, delivery, names, details, reworded: repeatedAt(atMs, open.reworded) });
      break;
    }
    case 'muted': {
      const { kind, finding } = fact;
      if (finding) muted.set(kind, { ...finding, kind, sinceMs: muted.get(kind)?.sinceMs ?? atMs });
      else muted.delete(kind);
      break;
    }
  }
}
