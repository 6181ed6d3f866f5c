import type { FileVerdict, LoadRecord } from '../ledger/audits.js';
import type { LandedFile, Run } from '../ledger/facts.js';
import { DIGESTS_KEPT_MS } from '../ledger/foldLoads.js';
import type { ObjectState } from '../ledger/state.js';
import { QuarantineError, type Auditor, type LoadError } from '../model/loads.js';
import type { FileProfile, LoadProfile, TableProfile } from '../model/profile.js';
import type { ObjectSettings } from '../model/settings.js';
import { baselineAfter, rowsIn, seenColumns, withTable } from './baseline.js';
import { evidenceAgainst, noCommonColumn } from './deliveryChecks.js';
import { deliveriesIn, writeModeOf } from './quarantine.js';

interface Load {
  object: ObjectSettings;
  loads: ObjectState['loads'];
  run: Run<LandedFile>;
  files: readonly LandedFile[];
  approved: ReadonlySet<string>;
  /** Whether a newer delivery is in the table already. */
  isLate: boolean;
  nowMs: number;
}

/** The names under which bytes were appended lately. */
class Digests {
  readonly added: [string, string | null][] = [];
  private readonly md5s = new Map<string, string | undefined>();
  private readonly names = new Map<string | undefined, string>();

  constructor({ loads, nowMs }: Load) {
    for (const [name, { md5, atMs }] of loads.digests) if (nowMs - atMs <= DIGESTS_KEPT_MS) this.set(name, md5);
  }

  duplicateOf({ name, md5 }: FileProfile): string | undefined {
    const other = this.names.get(md5);
    // The other file may have been corrected since.
    return md5 && other !== undefined && this.md5s.get(other) === md5 && this.md5s.get(name) !== md5
      ? other
      : undefined;
  }

  add({ name, md5, rows }: FileProfile): void {
    this.set(name, rows > 0 ? md5 : undefined);
    this.added.push([name, this.md5s.get(name) ?? null]);
  }

  private set(name: string, md5: string | undefined): void {
    this.md5s.set(name, md5);
    this.names.set(md5, name);
  }
}

/** Runs the checks on each delivery of one load, against the history that the deliveries before it leave. */
export class DeliveryAuditor implements Auditor {
  constructor(private readonly load: Load) {}

  audit(profile: LoadProfile): ReturnType<Auditor['audit']> {
    const { object, loads, run, approved, isLate } = this.load;
    const mode = writeModeOf(object);
    const digests = mode === 'append' && object.mode === 'incremental' ? new Digests(this.load) : undefined;
    const landedByName = new Map(this.load.files.map((file) => [file.name, file]));
    const failed: Pick<FileVerdict, 'names' | 'evidence'>[] = [];
    let { table } = profile;
    let baseline = withTable(loads.baseline, table, profile.files);

    for (const files of deliveriesIn(object, profile.files)) {
      const names = files.map(({ name }) => name);
      const landed = names.flatMap((name) => landedByName.get(name) ?? []);
      const duplicateOf = files[0] && digests?.duplicateOf(files[0]);
      const content = { ...profile, mode, files, table, baseline, duplicateOf, marker: run.marker };
      const isApproved = names.every((name) => approved.has(name));
      const evidence = isApproved ? [] : evidenceAgainst({ settings: object.checks, landed, content });
      if (evidence.length > 0) {
        failed.push({ names, evidence });
        continue;
      }
      baseline = baselineAfter(baseline, files, isLate);
      const columns = [...new Set([...table.columns, ...files.flatMap((file) => file.columns)])];
      table = { columns, hasRows: table.hasRows || rowsIn(files) > 0 };
      for (const file of files) digests?.add(file);
    }
    if (failed.length > 0) throw new QuarantineError(failed);

    const names = profile.files.length < run.files.length ? profile.files.map(({ name }) => name) : undefined;
    const record: LoadRecord = { runId: run.id, names, baseline, digests: digests?.added };
    return { record, seenColumns: seenColumns(baseline) };
  }

  /** An error page often fails before it can be checked. It is still a bad delivery, and not a fault in the settings. */
  auditFailure(table: TableProfile, found: readonly Pick<FileProfile, 'name' | 'columns'>[], error: LoadError): void {
    const { object, loads, files, approved } = this.load;
    if (object.checks.off.includes('Columns')) return;
    const byName = new Map(found.map((file) => [file.name, file]));
    const failed = deliveriesIn(object, files).flatMap((delivery) => {
      const names = delivery.map(({ name }) => name);
      const [evidence] = names.flatMap((name) => {
        const file = approved.has(name) ? undefined : byName.get(name);
        const message = file && noCommonColumn(file, { table, baseline: loads.baseline });
        const cause = name === error.file ? ` ${error.message}` : '';
        return message ? { check: 'Columns' as const, message: message + cause } : [];
      });
      return evidence ? { names, evidence: [evidence] } : [];
    });
    if (failed.length > 0) throw new QuarantineError(failed);
  }
}
