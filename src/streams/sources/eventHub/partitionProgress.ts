/** How far one partition has been read and acknowledged. */
export class PartitionProgress {
  delivering = false;
  /** Events that the hub has and that have not been read, as of the last probe. */
  lag = 0;
  /** Resolves when all that was received is checkpointed. */
  acknowledged: Promise<void> = Promise.resolve();
  private receivedUpTo?: number;
  private paused = false;
  private group?: { recorded: Promise<void>; checkpoint: () => Promise<void> };
  private lastProbe?: { hubAt: number; receivedUpTo?: number; behind: boolean };

  /** Checkpoints once the batch is recorded. Batches that are recorded together share one checkpoint. */
  received(sequenceNumber: number, recorded: Promise<void>, checkpoint: () => Promise<void>): void {
    this.receivedUpTo = sequenceNumber;
    if (this.group?.recorded === recorded) {
      this.group.checkpoint = checkpoint;
      return;
    }
    const group = (this.group = { recorded, checkpoint });
    this.acknowledged = this.acknowledged.then(() => recorded).then(() => group.checkpoint());
  }

  async pausedUntil(room: Promise<void>): Promise<void> {
    this.paused = true;
    await room;
    this.paused = false;
  }

  /** Takes the hub's last sequence number. Trouble is that the hub was ahead at the last probe and nothing has come since. */
  probe(hubAt: number): 'moving' | 'stalled' | 'blocked' {
    const { lastProbe, receivedUpTo } = this;
    // Until an event has come, only the hub's own movement says that there is one to come.
    const movedOn = lastProbe !== undefined && (lastProbe.behind || hubAt !== lastProbe.hubAt);
    const behind = receivedUpTo === undefined ? movedOn : hubAt !== receivedUpTo;
    this.lag = Math.max(hubAt - (receivedUpTo ?? hubAt), 0);
    this.lastProbe = { hubAt, receivedUpTo, behind };
    if (!behind || !lastProbe?.behind || lastProbe.receivedUpTo !== receivedUpTo) return 'moving';
    return this.paused ? 'blocked' : 'stalled';
  }
}
