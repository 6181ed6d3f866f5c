import { DELIVERIES_COMPARED, loadedRowsIn } from '../delivery/delivery.js';
import { deliveriesIn } from '../delivery/identify.js';
import {
  approvedIn,
  type Audit,
  type Baseline,
  type Evidence,
  type FileVerdict,
  type LoadRecord,
} from '../ledger/audits.js';
import type { LandedFile, Run } from '../ledger/facts.js';
import type { Situation } from '../model/checkInput.js';
import { arrivalMs, versionOf, type FileVersion } from '../model/files.js';
import { QuarantineError, type Auditor, type LoadError } from '../model/loads.js';
import type { FileProfile, LoadProfile, TableProfile } from '../model/profile.js';
import type { KeptProfile, OddColumn, OddLoad } from '../model/valueProfile.js';
import { sum } from '../util/statistics.js';
import { listSome, printable } from '../util/text.js';
import { acceptedBadRows, tooManyBadRows } from './badRows.js';
import { among, baselineAfter, hadIn, keptRows, rowsIn, seenColumns, withTable } from './baseline.js';
import { checksOn, evidenceAgainst, noCommonColumn } from './deliveryChecks.js';
import { Digests, tracksDigests } from './digests.js';
import { tracksVersions } from './loadOrder.js';
import { describeOddColumn } from './measures.js';
import { oddColumnsOf } from './oddColumns.js';
import { sortsAfter } from './order.js';
import { FILES_IN_REPORT, writeModeOf } from './quarantine.js';

interface Load extends Situation {
  run: Run<LandedFile>;
  files: readonly LandedFile[];
  /** The run's verdicts so far. */
  audit: Pick<Audit, 'verdicts'>;
  /** Whether a newer delivery is in the table already. */
  isLate: boolean;
}

type OddDelivery = { name: string; columns: readonly OddColumn[] };

function oddLoadOf(runId: string, found: readonly OddDelivery[]): OddLoad | null {
  if (found.length === 0) return null;
  const describe = ({ name, columns }: OddDelivery) =>
    `${printable(name)} has odd values. ${listSome(columns, describeOddColumn, ' ')}`;
  const subjects = new Set(found.flatMap(({ columns }) => columns.map(({ column }) => column)));
  return {
    runId,
    names: found.slice(0, FILES_IN_REPORT).map(({ name }) => name),
    message: listSome(found, describe, ' '),
    subject: [...subjects].sort().join(),
  };
}

/** Runs the checks on each delivery of one load, against the history that the deliveries before it leave. */
export class DeliveryAuditor implements Auditor {
  private readonly baseline: Baseline;
  /** A delivery that is pulled again has taught the checks already. */
  private readonly isRepeat: boolean;
  private readonly approved: ReadonlySet<string>;
  readonly needs: Auditor['needs'];
  readonly hasHad: Auditor['hasHad'];

  constructor(private readonly load: Load) {
    const { loads, deliveries } = load.state;
    this.baseline = { ...loads.baseline, rows: loadedRowsIn(deliveries) };
    this.approved = approvedIn(load.audit);
    this.hasHad = hadIn(this.baseline);
    const { off } = load.object.checks;
    this.needs = {
      profiles: !off.includes('Profile'),
      digests: tracksDigests(load.object),
      keys: !off.includes('PrimaryKey'),
    };
    const [id = ''] = load.run.mode === 'snapshot' ? (deliveries.runs.get(load.run.id)?.deliveryIds ?? []) : [];
    this.isRepeat = deliveries.byId.get(id)?.state === 'loaded';
  }

  audit(profile: LoadProfile): ReturnType<Auditor['audit']> {
    const { object, run, isLate } = this.load;
    const mode = writeModeOf(object);
    const digests = tracksDigests(object) ? new Digests(this.load) : undefined;
    const landedByName = new Map(this.load.files.map((file) => [file.name, file]));
    const failed: Pick<FileVerdict, 'names' | 'evidence' | 'checks'>[] = [];
    const checks = checksOn(object.checks);
    // A marker counts the rows of the whole set.
    const marker = profile.files.length === run.files.length ? run.marker : undefined;
    const profiles: KeptProfile[] = [];
    const oddDeliveries: OddDelivery[] = [];
    const newUnlisted = new Set<string>();
    let { table } = profile;
    let baseline = withTable(this.baseline, table, profile.files);

    for (const files of deliveriesIn(object, profile.files)) {
      const names = files.map(({ name }) => name);
      const landed = names.flatMap((name) => landedByName.get(name) ?? []);
      const duplicateOf = files[0] && digests?.duplicateOf(files[0]);
      const isApproved = names.every((name) => this.approved.has(name));
      const own = this.isRepeat ? undefined : this.profileOf(files);
      const odd = own && !isApproved ? this.oddColumnsIn(files, profiles) : [];
      const content = { ...profile, mode, landed, files, table, baseline, duplicateOf, marker, odd };
      const evidence = [...this.badRowsIn(files), ...(isApproved ? [] : evidenceAgainst(content, object.checks))];
      if (evidence.length > 0) {
        failed.push({ names, evidence, checks });
        continue;
      }
      if (own) profiles.push({ ...own, odd: odd.length > 0 ? odd.map(({ column }) => column) : undefined });
      if (own && odd.length > 0) oddDeliveries.push({ name: own.name, columns: odd });
      // Until the names are on record, as at the first delivery, an unlisted column may have been left out on purpose.
      const [hasHad, inTable] = [baseline.names && hadIn(baseline), among(table.columns)];
      for (const name of files.flatMap(({ unlisted = [], rows }) => (rows > 0 ? unlisted : [])))
        if (hasHad && !hasHad(name) && !inTable(name)) newUnlisted.add(name);
      if (!this.isRepeat || !baseline.required) baseline = baselineAfter(baseline, files, isLate);
      const columns = [...new Set([...table.columns, ...files.flatMap((file) => file.columns)])];
      table = { columns, hasRows: table.hasRows || rowsIn(files) > 0 };
      for (const file of files) digests?.add(file, landedByName.get(file.name)?.md5);
    }
    if (failed.length > 0) throw new QuarantineError(failed);

    const names = profile.files.length < run.files.length ? profile.files.map(({ name }) => name) : undefined;
    const record: LoadRecord = {
      runId: run.id,
      names,
      baseline,
      digests: digests?.added,
      versions: this.versions(),
      fileRows: profile.files.map((file) => [file.name, keptRows(file), file.replaces]),
      ...(profiles.length > 0 && {
        profiles: profiles.slice(-DELIVERIES_COMPARED),
        odd: oddLoadOf(run.id, oddDeliveries),
      }),
      checks,
      dropped: profile.records - sum(profile.files.map(keptRows)),
      nullDateColumns: [...new Set(profile.files.flatMap(({ dates }) => dates.map(({ column }) => column)))],
    };
    return { record, seenColumns: seenColumns(baseline), newUnlisted: [...newUnlisted] };
  }

  /** For one delivery. `earlier` are those before it in the same load. */
  oddColumnsIn(
    files: readonly Pick<FileProfile, 'name' | 'values' | 'replaces'>[],
    earlier: readonly KeptProfile[] = [],
  ): OddColumn[] {
    const { state, isLate } = this.load;
    const own = this.profileOf(files);
    const isOutOfTurn = isLate || files.some(({ replaces }) => replaces > 0);
    return own
      ? oddColumnsOf(own, [...(state.loads.profiles ?? []), ...earlier.slice(-DELIVERIES_COMPARED)], isOutOfTurn)
      : [];
  }

  private profileOf([first]: readonly Pick<FileProfile, 'name' | 'values'>[]): KeptProfile | undefined {
    const { run, files } = this.load;
    const landed = files.find(({ name }) => name === first?.name);
    return (
      first?.values && {
        ...first.values,
        runId: run.id,
        name: first.name,
        atMs: landed ? arrivalMs(landed) : run.startedMs,
      }
    );
  }

  /** An approval for another reason does not cover bad rows that nobody has seen. */
  private badRowsIn(files: readonly FileProfile[]): Evidence[] {
    const { object, audit } = this.load;
    const accepted = acceptedBadRows(audit, files[0]?.name ?? '');
    const found = tooManyBadRows(
      files.flatMap(({ badRows }) => badRows ?? []),
      object.table?.read.maxBadRows,
      accepted,
    );
    if (!found) return [];
    const effect = 'An approval loads the good rows, and puts these in the table of bad rows.';
    return [{ check: 'BadRows', message: `${found.error.marked} ${effect}`, badRows: found.rows }];
  }

  /** The last file of this name, where a new one is appended only because that is the default. */
  lastOfName(name: string): { md5: string; size?: number } | undefined {
    const { table } = this.load.object;
    return table?.appendsSameName && table.isSameNameImplied ? this.load.state.loads.digests.get(name) : undefined;
  }

  /** Whether the file of the table that has this name sorts after the new one. */
  isNewer(inTable: string, name: string): boolean {
    const { object, files, state } = this.load;
    const file = files.find((each) => each.name === name);
    const other = state.pulled.get(inTable) ?? { name: inTable, size: null, etag: '', modifiedMs: 0 };
    return file !== undefined && sortsAfter(object, other, file);
  }

  private versions(): FileVersion[] | undefined {
    const { object, state, run, files, isLate } = this.load;
    if (!tracksVersions(object)) return undefined;
    if (object.mode === 'incremental') return files.map(versionOf);
    return isLate ? [...run.files.map(versionOf), ...state.loads.versions] : run.files.map(versionOf);
  }

  /** An error page often fails before it can be checked. It is still a bad delivery, and not a fault in the settings. */
  auditFailure(
    table: TableProfile,
    found: readonly Pick<FileProfile, 'name' | 'columns' | 'fromPath'>[],
    error: LoadError,
  ): void {
    const { object, files } = this.load;
    if (object.checks.off.includes('Columns')) return;
    const byName = new Map(found.map((file) => [file.name, file]));
    const failed = deliveriesIn(object, files).flatMap((delivery) => {
      const names = delivery.map(({ name }) => name);
      const [evidence] = names.flatMap((name) => {
        const file = this.approved.has(name) ? undefined : byName.get(name);
        const message = file && noCommonColumn(file, { table, baseline: this.baseline });
        const cause = name === error.file ? ` ${error.marked}` : '';
        return message ? { check: 'Columns' as const, message: message + cause } : [];
      });
      return evidence ? { names, evidence: [evidence], checks: [evidence.check] } : [];
    });
    if (failed.length > 0) throw new QuarantineError(failed);
  }
}
