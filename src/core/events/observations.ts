import * as z from 'zod';

const fileSchema = z.object({
  name: z.string(),
  size: z.number().min(0).nullable(),
  etag: z.string(),
  modifiedMs: z.number(),
  /** The Content-MD5 that the store reports. */
  md5: z.string().optional(),
  /** The MD5 that reading the file gave. */
  bytesMd5: z.string().optional(),
  isOffline: z.boolean().optional(),
  mayGrow: z.boolean().optional(),
});

/** The `observed` of a line in the event log. A stored format: add to it, never change it. */
export const observationSchema = z.object({
  object: z.string(),
  account: z.string().optional(),
  container: z.string(),
  folder: z.string(),
  /** What triggered the check. */
  cause: z.string(),
  /** When it was triggered. A replay must know these files by then. */
  askedMs: z.number(),
  seenMs: z.number(),
  /** Set on a process's first listing: the object has no files but those of this line and of the next ones. */
  whole: z.boolean().optional(),
  files: z.array(fileSchema),
  gone: z.array(z.string()),
});

/** What a check learned of an object's files. */
export type Observation = z.infer<typeof observationSchema>;
export type ObservedFile = z.infer<typeof fileSchema>;
