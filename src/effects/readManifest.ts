import * as z from 'zod';
import type { Audit, FileVerdict } from '../core/ledger/audits.js';
import type { LandedFile, Offset, PullReason } from '../core/ledger/facts.js';
import type { ManifestRecord } from '../core/policy/recovery.js';
import { LandfallError } from '../core/util/errors.js';

const time = z.iso.datetime().transform(Date.parse);

const FILE = z
  .object({
    name: z.string(),
    size: z.number().nullable(),
    etag: z.string(),
    lastModified: time,
    destination: z.string().startsWith('Files/'),
    md5: z.string().optional(),
    claimedMd5: z.string().optional(),
  })
  .transform(({ lastModified, ...file }): LandedFile => ({ ...file, modifiedMs: lastModified }));

const FINDING = z
  .object({
    verdict: z.custom<FileVerdict['verdict']>(),
    files: z.array(z.string()),
    evidence: z.custom<FileVerdict['evidence']>(Array.isArray),
    wasApproved: z.boolean().optional(),
  })
  .transform(({ files, ...rest }): FileVerdict => ({ ...rest, names: files }));

const MANIFEST = z.object({
  format: z.literal(1),
  run: z.string(),
  mode: z.enum(['snapshot', 'incremental']),
  reason: z.custom<PullReason>(),
  startedAt: time,
  committedAt: time,
  rowCount: z.number().optional(),
  offset: z.union([z.number(), z.string()]).optional(),
  offsetType: z.enum(['date', 'number']).optional(),
  backfill: z.string().optional(),
  marker: z.object({ name: z.string(), rows: z.number().optional() }).optional(),
  verdict: z.string().optional(),
  revision: z.number().optional(),
  remaining: z.array(z.string()).default([]),
  load: z.custom<Audit['load']>().optional(),
  findings: z.array(FINDING).default([]),
  files: z.array(FILE),
  leftOut: z.array(FILE).default([]),
});

function parse(path: string, bytes: Buffer) {
  try {
    return MANIFEST.parse(JSON.parse(bytes.toString()));
  } catch {
    throw new LandfallError(`the manifest ${path} is damaged, or is from a later release`);
  }
}

export function readManifest(path: string, bytes: Buffer): ManifestRecord {
  const { rowCount, offset: value, offsetType, backfill, revision, remaining, load, ...manifest } = parse(path, bytes);
  const { run: id, mode, reason, marker } = manifest;
  const offset: Offset | undefined =
    typeof value === 'number'
      ? { type: 'number', value }
      : value === undefined
        ? undefined
        : { type: offsetType ?? 'text', value };
  const script = rowCount === undefined ? undefined : { rowCount, offset, backfill };
  const files = [...manifest.files, ...manifest.leftOut];
  return {
    run: { id, startedMs: manifest.startedAt, reason, mode, manifest: path, files, script, marker },
    committedMs: manifest.committedAt,
    isPending: manifest.verdict === 'pending',
    progress: revision === undefined ? undefined : { revision, remaining, verdicts: manifest.findings, load },
  };
}
