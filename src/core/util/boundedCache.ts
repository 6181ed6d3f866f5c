/** Values that take at most `maxBytes` together. Those that were stored first are dropped first. */
export class BoundedCache<Value> {
  private readonly kept = new Map<string, { value: Value; bytes: number }>();
  private bytes = 0;

  constructor(private readonly maxBytes: number) {}

  get(key: string): Value | undefined {
    return this.kept.get(key)?.value;
  }

  /** Removes the value, and returns it. */
  take(key: string): Value | undefined {
    const found = this.kept.get(key);
    this.kept.delete(key);
    this.bytes -= found?.bytes ?? 0;
    return found?.value;
  }

  set(key: string, value: Value, valueBytes: number): void {
    this.take(key);
    const bytes = valueBytes + key.length;
    if (bytes > this.maxBytes) return;
    this.kept.set(key, { value, bytes });
    this.bytes += bytes;
    for (const oldest of this.kept.keys()) {
      if (this.bytes <= this.maxBytes) break;
      this.take(oldest);
    }
  }
}
