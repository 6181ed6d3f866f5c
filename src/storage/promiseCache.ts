/** Shares one load per key between callers, and keeps it unless it fails. */
export class PromiseCache<T> {
  private readonly loads = new Map<string, Promise<T>>();

  get(key: string, load: () => Promise<T>): Promise<T> {
    const known = this.loads.get(key);
    if (known) return known;
    const loading = load();
    this.loads.set(key, loading);
    loading.catch(() => this.loads.get(key) === loading && this.loads.delete(key));
    return loading;
  }

  forget(key: string): void {
    this.loads.delete(key);
  }
}

/** For work that must begin after it is asked for. One run per key goes at a time, and those who wait share the next. */
export class SharedRuns<T> {
  private readonly runs = new Map<string, { done: Promise<T>; hasStarted: boolean }>();

  next(key: string, work: () => Promise<T>): Promise<T> {
    const last = this.runs.get(key);
    if (last && !last.hasStarted) return last.done;
    const done: Promise<T> = Promise.allSettled([last?.done]).then(() => {
      this.runs.set(key, { done, hasStarted: true });
      return work().finally(() => this.runs.get(key)?.done === done && this.runs.delete(key));
    });
    this.runs.set(key, { done, hasStarted: false });
    return done;
  }
}
