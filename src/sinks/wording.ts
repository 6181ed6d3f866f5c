import type { Alert } from '../core/model/alerts.js';
import { SEVERITIES } from '../core/model/settings.js';
import { compareText, printable } from '../core/util/text.js';

const MAX_MESSAGE = 2000;
const MAX_NAME = 200;
const MAX_TITLE = 150;
const MAX_FILES = 100;
const MAX_FILES_BYTES = 50_000;

/** Cuts at a whole character. */
export const shorten = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** As many of the first items as weigh `budget` together. */
function fitting<T>(items: readonly T[], budget: number, weigh: (item: T) => number): T[] {
  let weight = 0;
  const over = items.findIndex((item) => (weight += weigh(item)) > budget);
  return over < 0 ? [...items] : items.slice(0, over);
}

/** The report at a size that any receiver takes. `fileCount` says how many files it has in all. */
export const abridged = (alert: Alert): Alert & { fileCount: number } => ({
  ...alert,
  message: shorten(alert.message, 5 * MAX_MESSAGE),
  files: fitting(alert.files.slice(0, MAX_FILES), MAX_FILES_BYTES, jsonBytes),
  fileCount: alert.files.length,
});

const standing = ({ state, severity }: Alert) => (state === 'resolved' ? state : severity);

const labelOf = (alert: Alert) =>
  `${alert.test ? 'TEST ' : ''}${standing(alert).toUpperCase()} ${alert.kind}${alert.repeat ? ' (still open)' : ''}`;

const nameOf = (name: string) => shorten(printable(name), MAX_NAME);

export const headline = (alert: Alert): string =>
  `${labelOf(alert)}: ${nameOf(alert.connection)}/${nameOf(alert.object)}`;

/** A repeat has the words of its firing, whose ages are no longer true. */
export const messageOf = ({ message, repeat, at }: Alert): string =>
  shorten(printable(repeat ? `As of ${at.slice(0, 16).replace('T', ' ')} UTC: ${message}` : message), MAX_MESSAGE);

interface Digest {
  title: string;
  /** Of the loudest report. */
  standing: ReturnType<typeof standing>;
  /** Plain text, with no line break in any. */
  lines: string[];
}

const loudness = (alert: Alert) => (alert.state === 'resolved' ? 0 : SEVERITIES.indexOf(alert.severity));

/** The loudest objects first. One object's reports keep their order, or a resolution could stand before its firing. */
function inReadingOrder(alerts: readonly Alert[]): Alert[] {
  const loudest = new Map<string, number>();
  for (const alert of alerts) loudest.set(alert.object, Math.max(loudest.get(alert.object) ?? 0, loudness(alert)));
  const rank = ({ object }: Alert) => loudest.get(object) ?? 0;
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
      const begun = { text: `Also ${label}: ${name}`, reports: 1 };
      unfinished.set(label, begun);
      lines.push(begun);
    }
  }
  return lines;
}

function linesOf(alerts: readonly Alert[], budget: number, weigh: (line: string) => number): string[] {
  const full = alerts.map((alert) => `${headline(alert)}: ${messageOf(alert)}`);
  if (fitting(full, budget, weigh).length === full.length) return full;
  const detailed = fitting(full, budget / 3, weigh);
  const brief = fitting(nameLines(alerts.slice(detailed.length)), (budget * 2) / 3, ({ text }) => weigh(text));
  const left = brief.reduce((sum, { reports }) => sum - reports, alerts.length - detailed.length);
  return [...detailed, ...brief.map(({ text }) => text), ...(left > 0 ? [`And ${left} more.`] : [])];
}

/** One connection's reports as one message. What does not fit `budget` in full is named, and else counted. */
export function digest(alerts: readonly Alert[], budget: number, weigh: (line: string) => number): Digest {
  const loudest = alerts.reduce((a, b) => (loudness(b) > loudness(a) ? b : a));
  const tracker = ['critical', 'warning', 'info', 'resolved'].flatMap((word) => {
    const amount = alerts.filter((alert) => standing(alert) === word).length;
    return amount > 0 ? [`${amount} ${word}`] : [];
  });
  const alone = alerts.length === 1;
  return {
    title: shorten(alone ? headline(loudest) : `${nameOf(loudest.connection)}: ${tracker.join(', ')}`, MAX_TITLE),
    standing: standing(loudest),
    lines: alone ? [messageOf(loudest)] : linesOf(inReadingOrder(alerts), budget, weigh),
  };
}
