/** One fault that some rows of a file share. */
export interface PreviewedFault {
  file: string;
  column?: string;
  reason: string;
  rows: number;
  /** `where` is such as `line 7`, and `text` is the cell or the row. */
  examples: { where: string; text: string }[];
  advice?: string;
}

/** What loading some files would do. It has cells, so it is only ever shown to a person who asks. */
export interface Preview {
  files: string[];
  wouldLoad: boolean;
  columns: { name: string; type: string }[];
  /** The first few. */
  rows: (string | null)[][];
  /** Unset if the files could not be read to their end. */
  goodRows?: number;
  badRows: PreviewedFault[];
  /** Why they would not be loaded. */
  problems: string[];
  /** What a load would report. */
  notes: string[];
}

/** `of` says where the files are: on the local disk, waiting in bronze, still in the source, or in bronze and decided on. */
export type ObjectPreview = Preview & { of: 'file' | 'waiting' | 'source' | 'earlier'; run?: string };
