import { loadConfig } from '../config/load.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { redact } from '../core/util/redact.js';
import { printable } from '../core/util/text.js';
import { isoTime } from '../core/util/time.js';
import { formatTime } from '../core/util/timeText.js';
import { explainSubject } from '../insights/explain/explain.js';
import type { Subject } from '../insights/explain/explanation.js';
import { findSubject } from '../insights/explain/findSubject.js';
import { missesOf } from '../insights/explain/routing.js';
import { describeAddress, objectsMatching } from '../insights/explain/subject.js';
import type { TimelineEntry } from '../insights/explain/timelineEntry.js';
import { EXIT, printJson, printLines, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';
import { pastTime } from './since.js';

export interface ExplainOptions extends CommonOptions {
  since?: string;
  file?: boolean;
}

const DETAILS_SHOWN = 10;
const INDENT = ' '.repeat(22);

const jsonOf = ({ type, atMs, object, message, details = [], files }: TimelineEntry) => ({
  type,
  at: atMs === undefined ? null : isoTime(atMs),
  connection: object?.connection ?? null,
  object: object?.name ?? null,
  message,
  details,
  files,
});

function detailLines({ details = [] }: TimelineEntry, indent: string): string[] {
  const more =
    details.length > DETAILS_SHOWN ? [`and ${details.length - DETAILS_SHOWN} more (use --json to see all)`] : [];
  return [...details.slice(0, DETAILS_SHOWN), ...more].map((detail) => indent + detail);
}

function headingOf({ type, atMs }: TimelineEntry, zone: string): string {
  if (atMs === undefined) return type === 'now' ? 'Now' : 'Notes';
  return `${formatTime(atMs, 'ccc yyyy-MM-dd', zone)} (${zone})`;
}

/** Formats the timeline under headings: one for each day, one for the current state, and one for notes. */
export function explanationLines(timeline: readonly TimelineEntry[], zone: string): string[] {
  const hasSeveralObjects = new Set(timeline.flatMap(({ object }) => object ?? [])).size > 1;
  let heading = '';
  return timeline
    .flatMap((entry) => {
      const { type, atMs, object } = entry;
      if (type === 'about') return [entry.message, ...detailLines(entry, '  ')];
      const message = hasSeveralObjects && object ? `${object.id}: ${entry.message}` : entry.message;
      const entryHeading = headingOf(entry, zone);
      const headingLines = entryHeading === heading ? [] : ['', (heading = entryHeading)];
      if (atMs === undefined) return [...headingLines, `  ${message}`];
      const line = `  ${formatTime(atMs, 'HH:mm:ss', zone)}  ${type.padEnd(8)}  ${message}`;
      return [...headingLines, line, ...detailLines(entry, `${INDENT}  `)];
    })
    .map((line) => printable(redact(line)));
}

function zoneOf(subject: Subject, objects: readonly ObjectSettings[]): string {
  if ('object' in subject) return subject.object.timeZone;
  return (objectsMatching(objects, subject.file)[0] ?? missesOf(objects, subject.file)[0]?.object)?.timeZone ?? 'UTC';
}

export async function explain(text: string, options: ExplainOptions): Promise<number> {
  const config = loadConfig(options.config, { bronzeOptional: true });
  const subject = findSubject(config.objects, text, options.file);
  const zone = zoneOf(subject, config.objects);
  const nowMs = Date.now();
  const sinceMs = pastTime('--since', options.since, zone, nowMs);
  if ((sinceMs ?? 0) > nowMs) throw new UsageError('--since is in the future.');
  const timeline = await explainSubject(config, resourcesFor(config, options), subject, { sinceMs, nowMs, zone });
  if (subject.alsoFile) {
    const message = `${describeAddress(subject.alsoFile)} is also the path of a file. To explain that file, add --file.`;
    timeline.push({ type: 'note', message });
  }
  if (options.json) printJson(timeline.map(jsonOf));
  else printLines(explanationLines(timeline, zone));
  return EXIT.done;
}
