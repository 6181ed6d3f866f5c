/** How far one partition has been read and acknowledged. */
export class PartitionProgress {
  isDelivering = false;
  /** The hub's events that have not been read, as of the last probe. */
  lag = 0;
  /** Resolves when all that was received is checkpointed. */
  acknowledged: Promise<void> = Promise.resolve();
  private newestCheckpoint?: () => Promise<void>;
  private receivedUpTo?: number;
  private paused = false;
  private lastProbe?: { hubAt: number; receivedUpTo?: number; behind: boolean };

  /** Returns the batch's acknowledgement. Of batches that are acknowledged together, only the last is checkpointed. */
  received(sequenceNumber: number, checkpoint: () => Promise<void>): () => void {
    this.receivedUpTo = sequenceNumber;
    let confirm!: () => void;
    const recorded = new Promise<void>((resolve) => (confirm = resolve));
    this.acknowledged = this.acknowledged
      .then(() => recorded)
      .then(() => (this.newestCheckpoint === checkpoint ? checkpoint() : undefined));
    return () => {
      this.newestCheckpoint = checkpoint;
      confirm();
    };
  }

  async pausedUntil(room: Promise<void>): Promise<void> {
    this.paused = true;
    await room;
    this.paused = false;
  }

  /** Takes the hub's last sequence number. A partition is stuck if it is behind on two probes with nothing read between. */
  probe(hubAt: number): 'moving' | 'stalled' | 'blocked' {
    const { lastProbe, receivedUpTo } = this;
    // Before the first event, only a change in the hub's sequence number shows that there is something to read.
    const movedOn = lastProbe !== undefined && (lastProbe.behind || hubAt !== lastProbe.hubAt);
    const behind = receivedUpTo === undefined ? movedOn : hubAt !== receivedUpTo;
    this.lag = Math.max(hubAt - (receivedUpTo ?? hubAt), 0);
    this.lastProbe = { hubAt, receivedUpTo, behind };
    if (!behind || !lastProbe?.behind || lastProbe.receivedUpTo !== receivedUpTo) return 'moving';
    return this.paused ? 'blocked' : 'stalled';
  }
}
