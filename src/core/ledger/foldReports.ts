import { noteEntry } from './entryIndex.js';
import { causeKey, repeatedAt, withoutFiles } from './openReports.js';
import { isSnoozed, type Folds } from './state.js';

export const REPORT_FOLDS = {
  snooze(state, { untilMs, reason }, atMs) {
    if (!isSnoozed(state, atMs)) state.muted.clear();
    state.snooze = { untilMs, reason };
    for (const report of state.reports.values()) report.muted = true;
  },

  snooze_cleared(state) {
    state.snooze = undefined;
  },

  report({ reports, muted, noticeEntries, entries }, fact, atMs) {
    const { kind, sinceMs } = fact;
    noteEntry(noticeEntries, entries);
    muted.delete(kind);
    const fired = { ...repeatedAt(atMs, reports.get(kind)?.fired), causeKey: causeKey(fact) };
    if (fact.state === 'resolved') reports.delete(kind);
    else reports.set(kind, { kind, sinceMs, ...withoutFiles(kind, fact), fired });
  },

  reworded({ reports }, fact, atMs) {
    const open = reports.get(fact.kind);
    if (!open) return;
    const { message, cause, run, delivery, names, details } = fact;
    open.fired.causeKey ??= causeKey(fact);
    Object.assign(open, { message, cause, run, delivery, names, details, reworded: repeatedAt(atMs, open.reworded) });
  },

  muted({ muted }, { kind, finding }, atMs) {
    if (finding) muted.set(kind, { ...finding, kind, sinceMs: muted.get(kind)?.sinceMs ?? atMs });
    else muted.delete(kind);
  },
} satisfies Folds;
