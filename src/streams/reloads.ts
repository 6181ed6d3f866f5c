/** What has become of the attempts to reload the configuration. */
export class Reloads {
  readonly counts = { applied: 0, refused: 0 };
  /** Set while the files hold another configuration than the one that is running. */
  refusal?: { atMs: number; problem: string };

  noteApplied(): void {
    this.counts.applied++;
    this.refusal = undefined;
  }

  noteRefused(problem: string): void {
    this.counts.refused++;
    this.refusal = { atMs: Date.now(), problem };
  }
}
