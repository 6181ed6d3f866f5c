import type { HttpSettings } from '../config/httpKeys.js';
import type { Action } from '../core/model/actions.js';
import type { CheckResult } from '../core/model/result.js';
import type { Metrics } from '../http/metrics.js';
import type { Listening } from '../http/server.js';
import { ProcessorHealth } from '../streams/health.js';
import type { Intake } from './intake.js';
import type { EventOutcome } from './liveDeps.js';
import type { Resources } from './resources.js';

/** A processor's health and, where `Http` is set, its metrics and routes. */
export class Monitor {
  readonly health: ProcessorHealth;
  private metrics?: Metrics;
  private listening?: Promise<Listening>;

  constructor(
    private readonly resources: Resources,
    private readonly intake: Intake,
    isStopping: () => boolean,
  ) {
    this.health = new ProcessorHealth(() => ({
      tickMs: resources.config.tickMs,
      isStopping: isStopping(),
      isLogWritable: intake.log.problem === undefined,
      sourceProblems: intake.sources.flatMap((source) => source.health().problem ?? []),
    }));
  }

  readonly countEvent = (outcome: EventOutcome): void => this.metrics?.events.inc({ outcome });

  readonly note = (output: Action | CheckResult): void => this.metrics?.note(output);

  readonly countSend = ({ sink, result }: { sink: string; result: string }): void =>
    this.metrics?.sinkFailures.inc({ sink }, result === 'delivered' ? 0 : 1);

  /** Rejects when the address cannot be bound. */
  async listen(): Promise<void> {
    const { http } = this.resources.config;
    if (!http) return;
    this.listening ??= this.serve(http).catch((error: unknown) => {
      this.listening = undefined;
      throw error;
    });
    await this.listening;
  }

  async close(): Promise<void> {
    const server = await this.listening?.catch(() => undefined);
    await server?.close();
  }

  private async serve(http: HttpSettings): Promise<Listening> {
    const { serveProcessor } = await import('./serveProcessor.js');
    const { metrics, server } = await serveProcessor(http, this.resources, this.intake, this.health);
    this.metrics = metrics;
    return server;
  }
}
