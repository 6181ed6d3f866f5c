import type { Action } from '../model/actions.js';
import type { FileVersion } from '../model/files.js';
import type { CheckResult } from '../model/result.js';
import type { ObjectSettings } from '../model/settings.js';
import { roleOf } from '../policy/select.js';
import type { Observation, ObservedFile } from './observations.js';

const FILES_PER_LINE = 1000;

/** Per name, the version that the event log already has. Where the ledger has it too, they share one object. */
type LoggedVersions = Map<string, FileVersion>;

/** Finds what each check has learned that is not in the event log yet. */
export class Observer {
  private readonly logged = new Map<ObjectSettings, LoggedVersions>();
  /** A check that acted is logged even if nothing changed, so that a replay's clock runs up to the last action. */
  private readonly acted = new Set<string>();

  constructor(private readonly startedMs: number) {}

  /** Read the result at once. It is made line by line, because the first listing of a folder can be very large. */
  note(output: Action | CheckResult): Iterable<Observation> | undefined {
    if (output.type === 'check') return this.observe(output);
    this.acted.add(`${output.connection}/${output.object}`);
    return undefined;
  }

  /** After observations were lost, each object's next listing is logged in full. */
  forget(): void {
    this.logged.clear();
  }

  private observe({ object, request, decided }: CheckResult): Iterable<Observation> | undefined {
    const acted = this.acted.delete(object.id);
    if (!decided || object.type === 'script') return undefined;
    const { input } = decided;
    const whole = input.listed && !this.logged.has(object);
    const logged: LoggedVersions = this.logged.get(object) ?? new Map<string, FileVersion>();
    if (input.listed) this.logged.set(object, logged);

    const found = decided.found.filter((file) => roleOf(object, file.name));
    const recordedOf = ({ name, etag }: FileVersion) =>
      [input.state.pulled.get(name), input.state.settled.get(name)].find((known) => known?.etag === etag);
    const files: FileVersion[] = [];
    for (const file of found) {
      const { name, etag, md5, isOffline, mayGrow } = file;
      const recorded = recordedOf(file);
      const hashed = recorded?.md5 ?? md5;
      const known = logged.get(name);
      if (known?.etag === etag && known.md5 === hashed && known.isOffline === isOffline && known.mayGrow === mayGrow)
        continue;
      const version = recorded?.md5 !== undefined && !isOffline && !mayGrow ? recorded : { ...file, md5: hashed };
      logged.set(version.name, version);
      files.push(file);
    }
    // Everything that was found is in `logged` now, so nothing is gone from a listing unless that has more.
    const mayBeGone = !input.listed || logged.size > found.length;
    const candidates = mayBeGone ? [...(input.listed ? logged : request.marks).keys()] : [];
    const present = new Set(candidates.length > 0 ? found.map((file) => file.name) : []);
    const gone = candidates.filter((name) => !present.has(name) && logged.delete(name));
    if (!whole && !acted && files.length + gone.length === 0) return undefined;

    const { cause, openedMs = input.nowMs } = request;
    const askedMs = cause === 'start' ? this.startedMs : openedMs;
    const head = { object: object.id, ...object.address, cause, askedMs, seenMs: input.nowMs };
    const observed = ({ name, size, etag, modifiedMs, md5, isOffline, mayGrow }: FileVersion): ObservedFile => {
      const hashed = logged.get(name)?.md5;
      return { name, size, etag, modifiedMs, md5, bytesMd5: hashed === md5 ? undefined : hashed, isOffline, mayGrow };
    };
    function* lines(): Generator<Observation> {
      for (let start = 0; start < Math.max(files.length, gone.length, 1); start += FILES_PER_LINE) {
        const part = <T>(all: T[]) => all.slice(start, start + FILES_PER_LINE);
        yield {
          ...head,
          whole: (whole && start === 0) || undefined,
          files: part(files).map(observed),
          gone: part(gone),
        };
      }
    }
    return lines();
  }
}
