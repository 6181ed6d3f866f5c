import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Figure } from './figures.js';

/** Throws if the work is incomplete, because the figure would then look too good. */
export type Line = (trial: Trial) => Promise<Figure[]>;

export function expectCount(what: string, actual: number, expected: number): void {
  if (actual !== expected) throw new Error(`Expected ${expected} ${what}, and found ${actual}.`);
}

export const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });

/** The inputs of one benchmark, and what must be cleaned up after it. */
export class Trial {
  private readonly root = mkdtempSync(join(tmpdir(), 'landfall-bench-'));
  private readonly running: { stop(): Promise<unknown> }[] = [];
  private readonly removeRoot = () => remove(this.root);

  constructor(
    readonly pairs: number,
    readonly scale: number,
  ) {
    process.once('exit', this.removeRoot);
  }

  scaled(amount: number, least = 1): number {
    return Math.max(Math.round(amount * this.scale), least);
  }

  folder(): string {
    return mkdtempSync(join(this.root, 'work-'));
  }

  /** A new folder with this as its landfall.yaml. */
  project(config: object): string {
    const folder = this.folder();
    writeFileSync(join(folder, 'landfall.yaml'), JSON.stringify(config));
    return folder;
  }

  /** Stops it when the benchmark ends. */
  keep<T extends { stop(): Promise<unknown> }>(started: T): T {
    this.running.push(started);
    return started;
  }

  /** Runs each side once per pair. They take turns to go first, since the first warms caches for the rest. */
  async paired<Sides extends Record<string, () => Promise<unknown>>>(sides: Sides) {
    const turns = Object.entries(sides).map(([name, run]) => ({ name, run, results: [] as unknown[] }));
    for (let pair = 0; pair < this.pairs; pair++) {
      for (const { run, results } of pair % 2 === 0 ? turns : turns.toReversed()) results.push(await run());
    }
    return Object.fromEntries(turns.map(({ name, results }) => [name, results])) as {
      [Side in keyof Sides]: Awaited<ReturnType<Sides[Side]>>[];
    };
  }

  async close(): Promise<void> {
    for (const started of this.running.toReversed()) await started.stop();
    process.off('exit', this.removeRoot);
    this.removeRoot();
  }
}
