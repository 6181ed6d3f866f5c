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
