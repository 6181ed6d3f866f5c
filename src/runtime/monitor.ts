import type { Hono } from 'hono';
import type { HttpSettings } from '../config/httpKeys.js';
import type { Action } from '../core/model/actions.js';
import type { CheckResult } from '../core/model/result.js';
import type { GroupSettings } from '../core/model/settings.js';
import type { Metrics } from '../http/metrics.js';
import { ProcessorHealth, type HealthState } from '../streams/health.js';
import type { EventOutcome } from './liveDeps.js';
import type { ProcessorParts } from './serveProcessor.js';

/** A processor's health and, where `Http` is set, its metrics and routes. */
export class Monitor {
  readonly health: ProcessorHealth;
  private metrics?: Metrics;
  private listening?: Promise<Hono>;

  constructor(
    private readonly parts: ProcessorParts,
    stopping: () => Pick<HealthState, 'isStopping' | 'isReloading'>,
  ) {
    const { resources, intake } = parts;
    this.health = new ProcessorHealth(() => ({
      ...stopping(),
      tickMs: resources.config.tickMs,
      isLogWritable: intake.log.problem === undefined,
      sourceProblems: intake.sources.flatMap((source) => source.health().problem ?? []),
    }));
  }

  readonly countEvent = (outcome: EventOutcome): void => this.metrics?.events.inc({ outcome });

  readonly note = (output: Action | CheckResult): void => this.metrics?.note(output);

  readonly noteGroup = (group: GroupSettings): void => this.metrics?.objects.checked(group);

  readonly countSend = ({ sink, result }: { sink: string; result: string }): void =>
    this.metrics?.sinkFailures.inc({ sink }, result === 'delivered' ? 0 : 1);

  /** Resolves with the routes, if there are any. Rejects when the address cannot be bound. */
  async listen(): Promise<Hono | undefined> {
    const { http } = this.parts.resources.config;
    if (!http) return undefined;
    return (this.listening ??= this.serve(http).catch((error: unknown) => {
      this.listening = undefined;
      throw error;
    }));
  }

  async close(): Promise<void> {
    await this.listening?.catch(() => undefined);
    await this.parts.host.server?.close();
  }

  private async serve(http: HttpSettings): Promise<Hono> {
    const { serveProcessor } = await import('./serveProcessor.js');
    const { metrics, app } = await serveProcessor(http, this.parts, this.health);
    this.metrics = metrics;
    return app;
  }
}
