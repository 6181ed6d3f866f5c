import type { Action } from '../model/actions.js';
import type { FileVersion } from '../model/files.js';
import type { CheckResult } from '../model/result.js';
import type { ObjectSettings } from '../model/settings.js';
import { roleOf } from '../policy/select.js';
import type { Observation, ObservedFile } from './observations.js';

const FILES_PER_LINE = 1000;

/** Per name, the version that the event log has been told of. */
type Told = Map<string, Pick<ObservedFile, 'etag' | 'bytesMd5'>>;

/** Works out what each check has learned that the event log does not say yet. */
export class Observer {
  private readonly told = new Map<ObjectSettings, Told>();
  /** A check that acted is noted even with no news, so that a replay's clock runs as far as the last action. */
  private readonly acted = new Set<string>();

  constructor(private readonly startedMs: number) {}

  note(output: Action | CheckResult): Observation[] {
    if (output.type === 'check') return this.observe(output);
    this.acted.add(`${output.connection}/${output.object}`);
    return [];
  }

  /** After observations were lost, each object's next listing is told in full. */
  forget(): void {
    this.told.clear();
  }

  private observe({ object, request, decided }: CheckResult): Observation[] {
    const acted = this.acted.delete(object.id);
    if (!decided || object.type === 'script') return [];
    const { view } = decided;
    const whole = view.listed && !this.told.has(object);
    const told: Told = this.told.get(object) ?? new Map<string, ObservedFile>();
    if (view.listed) this.told.set(object, told);

    const found = decided.found.filter((file) => roleOf(object, file.name));
    const hashedOf = ({ name, etag }: FileVersion) =>
      [view.state.pulled.get(name), view.state.settled.get(name)].find((known) => known?.etag === etag)?.md5;
    const files: ObservedFile[] = [];
    for (const file of found) {
      const { name, size, etag, modifiedMs, md5 } = file;
      const hashed = hashedOf(file);
      const bytesMd5 = hashed === md5 ? undefined : hashed;
      const known = told.get(name);
      if (known?.etag === etag && known.bytesMd5 === bytesMd5) continue;
      told.set(name, { etag, bytesMd5 });
      files.push({ name, size, etag, modifiedMs, md5, bytesMd5 });
    }
    const present = new Set(found.map((file) => file.name));
    const gone = [...(view.listed ? told : request.marks).keys()].filter(
      (name) => !present.has(name) && told.delete(name),
    );
    if (!whole && !acted && files.length + gone.length === 0) return [];

    const { cause, openedMs = view.nowMs } = request;
    const askedMs = cause === 'start' ? this.startedMs : openedMs;
    const head = { object: object.id, ...object.address, cause, askedMs, seenMs: view.nowMs };
    return Array.from({ length: Math.ceil(Math.max(files.length, gone.length, 1) / FILES_PER_LINE) }, (_, line) => {
      const part = <T>(all: T[]) => all.slice(line * FILES_PER_LINE, (line + 1) * FILES_PER_LINE);
      return { ...head, whole: (whole && line === 0) || undefined, files: part(files), gone: part(gone) };
    });
  }
}
