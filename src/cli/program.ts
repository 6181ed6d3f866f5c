import { createRequire } from 'node:module';
import { Command } from 'commander';
import type { ExplainOptions } from './explain.js';
import type { JobsOptions } from './jobs.js';
import type { LoadCommandOptions } from './load.js';
import type { CommonOptions } from './output.js';
import type { PullOptions } from './pull.js';
import type { ReplayCommandOptions } from './replay.js';
import type { ScorecardOptions } from './scorecard.js';
import type { SnoozeOptions } from './snooze.js';
import type { StatusOptions } from './status.js';
import type { SuggestOptions } from './suggest.js';

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

const collect = (value: string, values: string[] = []) => [...values, value];

/** The commands and their flags. Each command's code is loaded when it runs, so that the others start at once. */
export function createProgram(finish: (exitStatus: number) => void): Command {
  const program = new Command('landfall')
    .description('Lands supplier files in a lakehouse as they arrive, and reports the suppliers who go quiet.')
    .version(version)
    .option('-c, --config <file>', 'the main file (default: landfall.yaml); repeat it to merge several', collect)
    .option('--json', 'print JSON, one value a line')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
  function act<Options extends CommonOptions>(work: (options: Options, words: string[]) => Promise<number>) {
    return async function (this: Command) {
      finish(await work(this.optsWithGlobals(), this.args));
    };
  }

  program
    .command('run')
    .description('watch for deliveries and for silence, until SIGTERM')
    .action(
      act(async (options) => {
        const stopped = stopSignal();
        return (await import('./run.js')).run(options, stopped);
      }),
    );

  program
    .command('pull [object...]')
    .description('check every object, or those named, once')
    .option('--dry-run', 'say what would happen, and write nothing')
    .option('--force', 'pull even what is unchanged, incomplete, empty or stale')
    .option('--skip-stale-check', 'release holds, and do not judge the age of files')
    .option('--backfill <dates>', 'run a script for DATE, or for each day of DATE..DATE, with no offset')
    .action(act(async (options: PullOptions, names) => (await import('./pull.js')).pull(names, options, stopSignal())));

  program
    .command('load <object...>')
    .description('load the pulls that are not in their table yet, such as one that failed')
    .option('--skip-unreadable', 'go on without the files that cannot be read')
    .action(
      act(async (options: LoadCommandOptions, names) => (await import('./load.js')).load(names, options, stopSignal())),
    );

  program
    .command('jobs <file>')
    .description('copy the tables that a file lists from one lakehouse to another')
    .option('--source <place>', "the lakehouse to read (default: the file's Source, or Bronze)")
    .option('--target <place>', "the lakehouse to write (default: the file's Target, or Bronze)")
    .option('--dry-run', 'show the jobs, and write nothing')
    .action(
      act(async (options: JobsOptions, [file = '']) => (await import('./jobs.js')).jobs(file, options, stopSignal())),
    );

  program
    .command('status [object...]')
    .description('say how every object, or those named, stands: worst first, from the ledger')
    .option('--check', 'exit 1 when a report is open and not snoozed, or the ledger is behind the clock')
    .action(act(async (options: StatusOptions, names) => (await import('./status.js')).status(names, options)));

  program
    .command('explain <object-or-file>')
    .description('tell the story of an object, or of a file given as container/path, a URL or a path on disk')
    .option('--since <time>', 'start here, at a time or a duration ago such as 30d (default: a week ago)')
    .option('--file', 'take it for a file, even where an object has that name')
    .action(act(async (options: ExplainOptions, [text = '']) => (await import('./explain.js')).explain(text, options)));

  program
    .command('scorecard [log...]')
    .description('show how punctual each supplier is, from the ledger or from a replay of these logs')
    .option('--since <time>', 'a time, or a duration ago such as 90d (default: 30 days, or the whole log)')
    .option('--until <time>', 'score as things stood then (default: now, or the end of the log)')
    .option('--csv', 'print CSV')
    .option('--sort', 'replay in order of time, not of the lines')
    .action(act(async (options: ScorecardOptions, logs) => (await import('./scorecard.js')).scorecard(logs, options)));

  program
    .command('suggest [log...]')
    .description('propose ExpectedBy and an age limit from the deliveries in event logs, as YAML')
    .option('--sort', 'replay in order of time, not of the lines')
    .option('--recorded', 'read the event log that run keeps in State')
    .action(act(async (options: SuggestOptions, logs) => (await import('./suggest.js')).suggest(logs, options)));

  program
    .command('replay [log...]')
    .description('run event logs through the pipeline, offline and on virtual time; - is standard input')
    .option('--from <time>', 'start the clock here; earlier events only fill the store')
    .option('--until <time>', 'stop the clock here, instead of when the last window has closed')
    .option('--sort', 'replay in order of time, not of the lines')
    .option('--recorded', 'replay the event log that run keeps in State')
    .option('--compare <file>', 'show what another configuration would change; repeat it to merge several', collect)
    .option('--html <file>', 'also write the status page, as it stands at the end, to one file')
    .option('--save-scenario <object>', "print one object's events and actions as a scenario for landfall test")
    .action(act(async (options: ReplayCommandOptions, logs) => (await import('./replay.js')).replay(logs, options)));

  program
    .command('test <file...>')
    .description('play scenarios, or folders of them, and compare the actions with those expected')
    .action(act(async (options, paths) => (await import('./test.js')).test(paths, options)));

  program
    .command('snooze <object>')
    .description("mute an object's reports for a while")
    .option('--until <time>', 'a time in the object\'s zone, such as "2026-03-02 14:00", or a duration, such as 4h')
    .option('--reason <text>', 'why, for the record')
    .option('--clear', 'end the snooze now')
    .action(act(async (options: SnoozeOptions, [name = '']) => (await import('./snooze.js')).snooze(name, options)));

  program
    .command('alerts')
    .description('work with the sinks under Alerts')
    .command('test [sink...]')
    .description('send a marked test report to every sink, or those named')
    .action(act(async (options, names) => (await import('./alertsTest.js')).alertsTest(names, options)));

  program
    .command('validate')
    .description('check the configuration, offline')
    .option('--strict', 'fail on warnings too')
    .action(act(async (options) => (await import('./validate.js')).validate(options)));

  program
    .command('doctor')
    .description('try every secret, source, store, script, notebook and the hub with the real credentials')
    .action(act(async (options) => (await import('./doctor.js')).doctor(options)));

  program
    .command('init [directory]')
    .description('write a small project that works at once, with no Azure')
    .action(act(async (options, [directory]) => (await import('./init.js')).init(directory, options)));

  const config = program.command('config').description('question the configuration');
  config
    .command('show [object]')
    .description('print each effective value, with the file and line that set it')
    .action(act(async (options, [name]) => (await import('./config.js')).show(name, options)));
  config
    .command('save <file>')
    .description('write what was set explicitly, merged into one YAML or JSON file')
    .action(act(async (options, [file = '']) => (await import('./config.js')).save(file, options)));
  config
    .command('options')
    .description('list every setting with its type, default and meaning')
    .action(act(async (options) => (await import('./config.js')).options(options)));
  config
    .command('schema')
    .description('print a JSON Schema for editors')
    .action(act(async (options) => (await import('./config.js')).schema(options)));

  return program;
}

/** Resolves at the first SIGTERM or SIGINT. Later ones are ignored: stopping has a time limit of its own. */
const stopSignal = (): Promise<void> =>
  new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
  });
