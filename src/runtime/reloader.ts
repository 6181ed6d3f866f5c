import { isDeepStrictEqual } from 'node:util';
import * as rx from 'rxjs';
import { fingerprintOf } from '../config/fingerprint.js';
import { loadConfig, mainPaths, type Config } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import type { Logger } from '../core/model/ports.js';
import { describeError, UsageError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { newlyMissingSecrets } from '../doctor/secrets.js';
import { coalesceMap } from '../operators/generic/coalesceMap.js';
import { Host } from './host.js';
import { LiveProcessor } from './liveProcessor.js';
import { Resources } from './resources.js';
import { validatedConfig } from './validatedConfig.js';

const POLL_MS = SECOND_MS;
/** With thousands of files a look takes longer, and so does the pause. */
const PAUSE_PER_LOOK = 50;

/** Emits once the files differ from the `first` look and two looks in a row agree, so that a write has ended. */
function fileChanges(files: readonly string[], first: string): rx.Observable<unknown> {
  let pauseMs = POLL_MS;
  const look = () => {
    const startedMs = performance.now();
    const fingerprint = fingerprintOf(files);
    pauseMs = Math.max(POLL_MS, PAUSE_PER_LOOK * (performance.now() - startedMs));
    return fingerprint;
  };
  return rx
    .defer(() => rx.timer(pauseMs))
    .pipe(
      rx.map(look),
      rx.repeat(),
      rx.pairwise(),
      rx.mergeMap(([before, now]) => (before === now ? [now] : [])),
      rx.startWith(first),
      rx.distinctUntilChanged(),
      rx.skip(1),
    );
}

/** These changes are more often a file that is cut off, or a mount that is missing, than a decision. */
function refuseWhatNeedsRestart(running: Config, next: Config): void {
  const addressOf = ({ http }: Config) => [http?.host, http?.port];
  const change = [
    !isDeepStrictEqual(running.state, next.state) && 'State has changed',
    !isDeepStrictEqual(addressOf(running), addressOf(next)) && 'The address in Http has changed',
    running.objects.length > 0 && next.objects.length === 0 && 'It has no objects any more',
  ].find((each) => each !== false);
  if (change) throw new UsageError(`${change}. If that is intended, restart Landfall.`);
}

/** Runs a processor, and puts another in its place when the configuration changes. The HTTP server stays up. */
export class Reloader {
  private readonly actions = new rx.Subject<Action>();
  /** Errors if a processor has to give up. */
  readonly actions$ = this.actions.asObservable();
  private readonly host = new Host();
  private readonly halt = new rx.ReplaySubject<void>(1);
  private readonly firstLook: string;
  private current: LiveProcessor;
  /** Replaced processors whose steps are still running. */
  private readonly draining = new Set<LiveProcessor>();
  private swapping: Promise<unknown> = Promise.resolve();
  private isStopping = false;

  /** Throws if the first configuration is not valid. */
  constructor(
    private readonly files: string[] | undefined,
    private readonly loggerFor: (config: Config) => Logger,
  ) {
    this.firstLook = fingerprintOf(mainPaths(files));
    this.current = this.prepare(loadConfig(files));
  }

  get logger(): Logger {
    return this.current.resources.logger;
  }

  /** Each value of `requests` reloads the configuration, whether or not it has changed. */
  async start(requests: rx.Observable<unknown>): Promise<void> {
    await this.run();
    rx.merge(fileChanges(mainPaths(this.files), this.firstLook), requests)
      .pipe(
        rx.takeUntil(this.halt),
        coalesceMap(
          (pending) => pending,
          () => rx.defer(() => this.reload()),
        ),
      )
      .subscribe({ error: (error: unknown) => this.actions.error(error) });
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    this.halt.next();
    const draining = [...this.draining].map((processor) => processor.stop());
    await Promise.all([...draining, this.swapping.then(() => this.current.stop())]);
    this.actions.complete();
  }

  private prepare(config: Config): LiveProcessor {
    return new LiveProcessor(new Resources(config, { logger: this.loggerFor(config) }), this.host);
  }

  private run(): Promise<void> {
    const { actions, current } = this;
    current.actions$.subscribe({
      next: (action) => {
        actions.next(action);
        if (current !== this.current) void this.current.adopt(action);
      },
      error: (error: unknown) => actions.error(error),
      complete: () => this.draining.delete(current),
    });
    return current.start();
  }

  private async reload(): Promise<void> {
    const next = await this.loadNext().catch((error: unknown) => {
      const problem = describeError(error);
      this.host.reloads.noteRefused(problem);
      this.logger.error({}, `The new configuration is not used, and the old one goes on. ${problem}`);
    });
    if (!next || this.isStopping) return;
    const swap = async () => {
      this.draining.add(this.current);
      await this.current.handOver(next.resources.config);
      this.current = next;
      if (this.isStopping) return;
      this.host.reloads.noteApplied();
      await this.run();
      this.logger.info({}, 'The configuration was reloaded.');
    };
    const swapped = swap();
    this.swapping = swapped.catch(() => undefined);
    await swapped;
  }

  private async loadNext(): Promise<LiveProcessor> {
    const config = await validatedConfig(this.files);
    refuseWhatNeedsRestart(this.current.resources.config, config);
    const next = this.prepare(config);
    const missing = await newlyMissingSecrets(this.current.resources, next.resources);
    if (missing.length > 0) throw new UsageError(`It cannot be used, since ${missing.map(describeError).join('; ')}.`);
    await next.verify();
    return next;
  }
}
