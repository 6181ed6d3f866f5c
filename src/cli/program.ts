import { Command } from 'commander';
import { createRequire } from 'node:module';

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

const collect = (value: string, values: string[] = []) => [...values, value];

/** Defines the commands and flags. Each command's code is imported only when it runs, to keep start-up fast. */
export function createProgram(finish: (exitStatus: number) => void): Command {
  const program = new Command('landfall')
    .description('Lands supplier files in a lakehouse as they arrive, and reports suppliers that stop delivering.')
    .version(version)
    .option(
      '-c, --config <file>',
      'the main configuration file (default: landfall.yaml); repeat it to merge several',
      collect,
    )
    .option('--json', 'print JSON, one value per line')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  // Commander gives the options no type, so each command takes them as its own.
  function handler(work: (options: never, args: string[]) => Promise<number>) {
    return async function (this: Command) {
      finish(await work(this.optsWithGlobals<never>(), this.args));
    };
  }

  program
    .command('run')
    .description('watch for new and missing deliveries, until SIGTERM; SIGHUP reloads the configuration')
    .action(
      handler(async (options) => {
        const stopped = stopSignal();
        // Until the processor is there to reload, it must not end the process.
        process.on('SIGHUP', () => undefined);
        return (await import('./run.js')).run(options, stopped);
      }),
    );

  program
    .command('pull [object...]')
    .description('check all objects once, or those of a name, a connection or a glob')
    .option('--dry-run', 'show what would happen, and write nothing')
    .option('--force', 'pull files even if they are unchanged, incomplete, empty or stale')
    .option('--skip-stale-check', 'release holds, and do not check the age of files')
    .option('--refetch [name...]', "land an incremental object's files again: the named ones, or all")
    .option('--new-bronze', "go on in a Bronze that is not the ledger's own")
    .option('--backfill <dates>', 'run a script for DATE, or for each day of DATE..DATE, with no offset')
    .action(handler(async (options, names) => (await import('./pull.js')).pull(names, options, stopSignal())));

  program
    .command('load <object...>')
    .description('load the pulls that are not in their table yet, such as one that failed')
    .option('--skip-unreadable', 'skip the files that cannot be read')
    .option('--rebuild', 'build the table again from all accepted deliveries, as one commit')
    .option('--dry-run', 'with --rebuild: read everything, say what would change, and write nothing')
    .option('--force', "with --rebuild: go on even if it undoes another program's work, or drops a loaded delivery")
    .action(handler(async (options, names) => (await import('./load.js')).load(names, options, stopSignal())));

  program
    .command('add <connection> <file...>')
    .description('read sample files, and write Objects/NAME.yaml with the settings and typed columns that load them')
    .option('--name <name>', "the object's name (default: from the files' names)")
    .action(handler(async (options, args) => (await import('./add.js')).add(args, options)));

  program
    .command('preview <object> [file...]')
    .description('show the columns, first rows and problems of local files, or of the delivery that is waiting')
    .option('--run <id>', 'read the landed files of this run')
    .action(handler(async (options, args) => (await import('./preview.js')).preview(args, options)));

  program
    .command('diff <object>')
    .description('show the rows that a delivery adds, removes and changes, and its odd columns')
    .option('--run <id>', 'this run, and not the one that is waiting or the last')
    .action(handler(async (options, args) => (await import('./diff.js')).diff(args, options)));

  program
    .command('deliveries [object...]')
    .description(
      'list the deliveries of all objects, or those of a name, a connection or a glob, and what has become of each',
    )
    .option('--csv', 'print CSV')
    .option('--since <time>', 'those last held, skipped or pulled since a time, or a duration ago such as 30d')
    .action(handler(async (options, names) => (await import('./deliveries.js')).deliveries(names, options)));

  program
    .command('maintain [object...]')
    .description('compact tables, expire their logs, and delete what VacuumDays and KeepLandedDays allow')
    .option('--dry-run', 'show what would happen, and write nothing')
    .action(handler(async (options, names) => (await import('./maintain.js')).maintain(names, options, stopSignal())));

  const rulings = [
    ['approve', 'approved', 'let a held or quarantined delivery through, or put a rejected one back'],
    [
      'reject',
      'rejected',
      'leave out a delivery that is quarantined or cannot be loaded, or take one out of the table',
    ],
  ] as const;
  for (const [command, ruling, description] of rulings) {
    program
      .command(`${command} <object>`)
      .description(description)
      .option(
        '--run <id>',
        'the run (default: the one that is waiting for a decision); repeat it to name more',
        collect,
      )
      .option('--delivery <id>', 'one delivery, by its id in landfall deliveries', collect)
      .option('--note <text>', 'the reason, which is recorded with the decision')
      .action(
        handler(async (options, [name = '']) =>
          (await import('./ruling.js')).rule(ruling, name, options, stopSignal()),
        ),
      );
  }

  program
    .command('jobs [file]')
    .description('copy the tables listed in a file, or all of them, from one lakehouse to another')
    .option('--source <place>', "the lakehouse to read (default: the file's Source, or Bronze)")
    .option('--target <place>', "the lakehouse to write (default: the file's Target, or Bronze)")
    .option('--discover', "add a job for each of the source's tables that the file does not list")
    .option('--schema <name>', 'with --discover: only the tables of this schema; may be repeated', collect)
    .option('--exclude <table>', 'with --discover: leave this table out; may be repeated', collect)
    .option('--dry-run', 'show the jobs, and write nothing')
    .action(handler(async (options, [file]) => (await import('./jobs.js')).jobs(file, options, stopSignal())));

  program
    .command('status [object...]')
    .description('show the state of all objects, or the named ones, from the ledger, worst first')
    .option('--check', 'exit 1 when a report is open and not snoozed, or the ledger is out of date')
    .action(handler(async (options, names) => (await import('./status.js')).status(names, options)));

  program
    .command('wait <object-or-group...>')
    .description('exit 0 once each has an accepted delivery, or 1 at the time-out; a sensor for an orchestrator')
    .requiredOption('--since <time>', 'count deliveries from here on: a time, or a duration ago such as 6h')
    .option('--timeout <duration>', 'give up after this long, such as 2h; 0 looks once (default: never)')
    .action(handler(async (options, names) => (await import('./wait.js')).wait(names, options, stopSignal())));

  program
    .command('explain <object-or-file>')
    .description('show what happened to an object, or to a file given as container/path, a URL or a path on disk')
    .option('--since <time>', 'start here, at a time or a duration ago such as 30d (default: a week ago)')
    .option('--file', 'treat the argument as a file, even if an object has that name')
    .action(handler(async (options, [text = '']) => (await import('./explain.js')).explain(text, options)));

  program
    .command('scorecard [log...]')
    .description('show how punctual each supplier is, from the ledger or from a replay of these logs')
    .option('--since <time>', 'a time, or a duration ago such as 90d (default: 30 days, or the whole log)')
    .option('--until <time>', 'score up to this time (default: now, or the end of the log)')
    .option('--csv', 'print CSV')
    .option('--sort', 'replay in time order instead of line order')
    .action(handler(async (options, logs) => (await import('./scorecard.js')).scorecard(logs, options)));

  program
    .command('suggest [log...]')
    .description('propose ExpectedBy and an age limit from the deliveries in event logs, as YAML')
    .option('--sort', 'replay in time order instead of line order')
    .option('--recorded', 'read the event log that run keeps in State')
    .action(handler(async (options, logs) => (await import('./suggest.js')).suggest(logs, options)));

  program
    .command('replay [log...]')
    .description('run event logs through the pipeline, offline and on virtual time; - is standard input')
    .option('--from <time>', 'start the clock here; earlier events only set up the existing files')
    .option('--until <time>', 'stop the clock here, instead of when the last window has closed')
    .option('--sort', 'replay in time order instead of line order')
    .option('--recorded', 'replay the event log that run keeps in State')
    .option('--compare <file>', 'show what another configuration would change; repeat it to merge several', collect)
    .option('--html <file>', 'also write the status page, as of the end of the replay, to one file')
    .option('--save-scenario <object>', "print one object's events and actions as a scenario for landfall test")
    .action(handler(async (options, logs) => (await import('./replay.js')).replay(logs, options)));

  program
    .command('test <file...>')
    .description('run scenario files or folders, and compare the actual actions with the expected ones')
    .action(handler(async (options, paths) => (await import('./test.js')).test(paths, options)));

  program
    .command('snooze <object>')
    .description("mute an object's reports for a while")
    .option('--until <time>', 'a time in the object\'s zone, such as "2026-03-02 14:00", or a duration, such as 4h')
    .option('--reason <text>', 'the reason, which is recorded with the snooze')
    .option('--clear', 'end the snooze now')
    .action(handler(async (options, [name = '']) => (await import('./snooze.js')).snooze(name, options)));

  program
    .command('alerts')
    .description('work with the sinks under Alerts')
    .command('test [sink...]')
    .description('send a report marked as a test to all sinks, or the named ones')
    .action(handler(async (options, names) => (await import('./alertsTest.js')).alertsTest(names, options)));

  program
    .command('runbook [kind]')
    .description('print what to do about a kind of report, or the whole runbook')
    .action(handler(async (options, [kind]) => (await import('./runbook.js')).runbook(options, kind)));

  program
    .command('validate')
    .description('check the configuration, offline')
    .option('--strict', 'fail on warnings too')
    .action(handler(async (options) => (await import('./validate.js')).validate(options)));

  program
    .command('doctor')
    .description('test every secret, source, store, script, notebook and the hub with the real credentials')
    .action(handler(async (options) => (await import('./doctor.js')).doctor(options)));

  program
    .command('init [directory]')
    .description('create a small working project that does not need Azure')
    .action(handler(async (options, [directory]) => (await import('./init.js')).init(directory, options)));

  const config = program.command('config').description('inspect the configuration');
  config
    .command('show [object]')
    .description('print each effective value, with the file and line that set it')
    .action(handler(async (options, [name]) => (await import('./config.js')).show(name, options)));
  config
    .command('save <file>')
    .description('write what was set explicitly, merged into one YAML or JSON file')
    .action(handler(async (options, [file = '']) => (await import('./config.js')).save(file, options)));
  config
    .command('options')
    .description('list every setting with its type, default and meaning')
    .action(handler(async (options) => (await import('./config.js')).options(options)));
  config
    .command('schema')
    .description('print a JSON Schema for editors')
    .action(handler(async (options) => (await import('./config.js')).schema(options)));

  return program;
}

/** Resolves on the first SIGTERM or SIGINT. Later signals are ignored, because shutdown has its own timeout. */
const stopSignal = (): Promise<void> =>
  new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
  });
