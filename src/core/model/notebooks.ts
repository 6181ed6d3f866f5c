/** A Fabric notebook that runs before or after a pull. */
export interface NotebookSettings {
  /** A name or a GUID. */
  notebook: string;
  /** A name or a GUID. */
  workspace: string;
  /** Those of `Param001` to `Param003` that are set. */
  parameters: Record<string, string>;
  timeoutMs: number;
  /** The Fabric API, without `/v1`. */
  apiUrl: string;
}

/** The same for all steps that name one notebook. */
export const notebookKey = ({ apiUrl, workspace, notebook }: NotebookSettings): string =>
  JSON.stringify([apiUrl, workspace, notebook]);
