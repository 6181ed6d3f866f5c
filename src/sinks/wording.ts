import type { Alert } from '../core/model/alerts.js';
import { describeContacts, SEVERITIES } from '../core/model/settings.js';
import { compareText, printable } from '../core/util/text.js';

const MAX_MESSAGE = 2000;
const MAX_NAME = 200;
const MAX_TITLE = 150;
/** A report is recorded a moment after it is found. */
const UPDATE_AFTER_MS = 5000;
const MAX_FILES = 100;
const MAX_FILES_BYTES = 50_000;

/** Truncates without splitting a surrogate pair. */
export const shorten = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** The longest prefix of `items` whose total size is within `budget`. */
function takeWithin<T>(items: readonly T[], budget: number, sizeOf: (item: T) => number): T[] {
  let total = 0;
  const over = items.findIndex((item) => (total += sizeOf(item)) > budget);
  return over < 0 ? [...items] : items.slice(0, over);
}

/** The report, cut to a size that every receiver accepts. `fileCount` is the original number of files. */
export const abridged = (alert: Alert): Alert & { fileCount: number } => ({
  ...alert,
  message: shorten(alert.message, 5 * MAX_MESSAGE),
  files: takeWithin(alert.files.slice(0, MAX_FILES), MAX_FILES_BYTES, jsonBytes),
  fileCount: alert.files.length,
});

const level = ({ state, severity }: Alert) => (state === 'resolved' ? state : severity);

function labelOf(alert: Alert): string {
  const { test, kind, state, repeat, since, at } = alert;
  const isUpdate =
    state === 'firing' && Date.parse(at) - Date.parse(since) > UPDATE_AFTER_MS && !alert.previousSeverity;
  return `${test ? 'TEST ' : ''}${level(alert).toUpperCase()} ${kind}${repeat ? ' (still open)' : isUpdate ? ' (update)' : ''}`;
}

const nameOf = (name: string) => shorten(printable(name), MAX_NAME);

export const headline = (alert: Alert): string =>
  `${labelOf(alert)}: ${nameOf(alert.connection)}/${nameOf(alert.object)}`;

/** A repeat reuses the original message, so it is dated: the ages in it are no longer current. */
export const alertMessage = ({ message, repeat, at }: Alert): string =>
  shorten(printable(repeat ? `As of ${at.slice(0, 16).replace('T', ' ')} UTC: ${message}` : message), MAX_MESSAGE);

/** The object's `Owner` and `Runbook`, to follow a message. */
const contactsIn = (alert: Alert): string =>
  printable(
    describeContacts(alert)
      .map((each) => ` | ${each}`)
      .join(''),
  );

const severityRank = (alert: Alert) => (alert.state === 'resolved' ? 0 : SEVERITIES.indexOf(alert.severity));

/** The most severe objects first. One object's reports keep their order, so that none is resolved before it fires. */
function inReadingOrder(alerts: readonly Alert[]): Alert[] {
  const mostSevere = new Map<string, number>();
  for (const alert of alerts)
    mostSevere.set(alert.object, Math.max(mostSevere.get(alert.object) ?? 0, severityRank(alert)));
  const rank = ({ object }: Alert) => mostSevere.get(object) ?? 0;
  return alerts.toSorted((a, b) => rank(b) - rank(a) || compareText(a.object, b.object));
}

/** Only the objects' names, in lines such as `Also WARNING stale: a, b`. */
function nameLines(alerts: readonly Alert[]): { text: string; reports: number }[] {
  const lines: { text: string; reports: number }[] = [];
  const unfinished = new Map<string, (typeof lines)[number]>();
  for (const alert of alerts) {
    const [label, name] = [labelOf(alert), nameOf(alert.object)];
    const line = unfinished.get(label);
    if (line && line.text.length < MAX_MESSAGE / 4) {
      line.text += `, ${name}`;
      line.reports++;
    } else {
      const newLine = { text: `Also ${label}: ${name}`, reports: 1 };
      unfinished.set(label, newLine);
      lines.push(newLine);
    }
  }
  return lines;
}

function linesOf(alerts: readonly Alert[], budget: number, sizeOf: (line: string) => number): string[] {
  const full = alerts.map((alert) => `${headline(alert)}: ${alertMessage(alert)}${contactsIn(alert)}`);
  if (takeWithin(full, budget, sizeOf).length === full.length) return full;
  const detailed = takeWithin(full, budget / 3, sizeOf);
  const brief = takeWithin(nameLines(alerts.slice(detailed.length)), (budget * 2) / 3, ({ text }) => sizeOf(text));
  const left = brief.reduce((sum, { reports }) => sum - reports, alerts.length - detailed.length);
  return [...detailed, ...brief.map(({ text }) => text), ...(left > 0 ? [`And ${left} more.`] : [])];
}

/**
 * One connection's reports as one message. Reports that do not fit `budget` are listed by name, or else only counted.
 * `level` is that of the most severe report. The lines are plain text, with no line break in any.
 */
export function digest(alerts: readonly Alert[], budget: number, sizeOf: (line: string) => number) {
  const mostSevere = alerts.reduce((a, b) => (severityRank(b) > severityRank(a) ? b : a));
  const counts = ['critical', 'warning', 'info', 'resolved'].flatMap((word) => {
    const matching = alerts.filter((alert) => level(alert) === word).length;
    return matching > 0 ? [`${matching} ${word}`] : [];
  });
  const isSingle = alerts.length === 1;
  return {
    title: shorten(
      isSingle ? headline(mostSevere) : `${nameOf(mostSevere.connection)}: ${counts.join(', ')}`,
      MAX_TITLE,
    ),
    level: level(mostSevere),
    lines: isSingle
      ? [alertMessage(mostSevere), ...describeContacts(mostSevere).map(printable)]
      : linesOf(inReadingOrder(alerts), budget, sizeOf),
  };
}

const MAIL_BYTES = 200_000;

export function mailOf(alerts: readonly Alert[]): { subject: string; text: string } {
  const { title, lines } = digest(alerts, MAIL_BYTES, (line) => Buffer.byteLength(line));
  return { subject: `[Landfall] ${title}`, text: `${lines.join('\n\n')}\n` };
}
