import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { readManifest } from '../../src/effects/readManifest.js';
import { scriptProblem } from '../../src/effects/scripts/inspect.js';
import { projectWith, pulledFiles } from '../e2e/projects.js';
import { depsWith, ingest, isAlive, pidsIn, scriptIn } from '../effects/scripts/running.js';
import { eventually, landfall, startLandfall } from '../support/landfall.js';
import { filesIn, tempFolder } from '../support/project.js';

const IMPORTS = 'import datetime as dt, decimal, json, logging, os, subprocess, sys, threading, time, urllib.parse\n';
/** Its first line is line 3. */
const body = (...lines: string[]) => `${IMPORTS}def run(task):\n${lines.map((line) => `  ${line}\n`).join('')}`;
const pyScript = (source: string, options = {}) => scriptIn(source, { name: 'a.py', ...options });
const DONE = 'return {"row_count": 1}';

describe('a Python script', () => {
  it.each([
    ['def run(:', 'script_invalid'],
    ['def main(): pass', 'script_invalid'],
    ['import no_such_package', 'script_not_loaded'],
    [body('1/0'), 'script_threw'],
    [body('sys.exit(3)'), 'script_exited 3'],
    [body('os._exit(3)'), 'script_exited 3'],
    [body('return 3'), 'script_bad_result'],
  ])('gives the kind of fault as data: %j', async (source, cause) => {
    await expect(ingest(pyScript(source))).rejects.toMatchObject({ cause });
  });

  it.each([
    ['a.py', `def run():\n  ${DONE}\nif __name__ == "__main__": raise SystemExit(1)`, {}],
    ['a.py', `\ufeffimport asyncio\r\nasync def run(task):\r\n  await asyncio.sleep(0)\r\n  ${DONE}\r\n`, {}],
    ['sub/ä #1.v2.py', 'from b import run', { 'sub/b.py': 'from lib.c import *', 'lib/c.py': `def run(): ${DONE}` }],
    ['json.py', `import json\ndef run(): return json.loads('{"row_count": 1}')`, { 'ast.py': '1/0' }],
    [
      'a.py',
      `import multiprocessing as m\ndef run():\n  with m.get_context("spawn").Pool(1) as pool: return pool.apply(work)\ndef work(): ${DONE}`,
      {},
    ],
  ])('runs as %s, and leaves nothing in its folder: %j', async (name, source, files) => {
    const [script, deps] = [pyScript(source, { name, files }), depsWith()];
    const before = filesIn(script.folder);
    expect(await scriptProblem(script)).toBeUndefined();
    expect(await ingest(script, {}, deps)).toEqual({ rowCount: 1 });
    expect([deps.lines, filesIn(script.folder)]).toEqual([[], before]);
  });

  it.each([
    ['0', 0],
    ['2**63 + 1', '9223372036854775809'],
    ['decimal.Decimal("0.10000000000000000001")', '0.10000000000000000001'],
    ['"007"', '007'],
    ['dt.date(2026, 3, 2)', '2026-03-02'],
    ['dt.datetime(2026, 3, 2, 6, 0, 0, 123456)', '2026-03-02T06:00:00.123456'],
    ['dt.datetime(2026, 3, 2, tzinfo=dt.timezone(dt.timedelta(hours=2)))', '2026-03-02T00:00:00+02:00'],
  ])('gets back exactly the offset %s', async (value, stored) => {
    const script = pyScript(body(`return {"row_count": int(repr(task.offset) == repr(${value})), "offset": ${value}}`));
    const { offset } = await ingest(script);
    expect(offset?.value).toBe(stored);
    expect(await ingest(script, { offset })).toEqual({ rowCount: 1, offset });
  });

  it('lands the files that it left open, and those that a thread is still writing', async () => {
    const outputDir = tempFolder();
    const source = body(
      'global plain, packed; import gzip',
      'plain = open(task.output_dir / "plain", "w"); plain.write("é")',
      'packed = gzip.open(task.output_dir / "packed", "wt"); packed.write("rows")',
      'threading.Timer(0.2, (task.output_dir / "late").write_text, ["late"]).start()',
      DONE,
    );
    await ingest(pyScript(source), { outputDir });
    const [plain, packed, late] = ['plain', 'packed', 'late'].map((name) => readFileSync(join(outputDir, name)));
    expect([plain, gunzipSync(packed), late].map(String)).toEqual(['é', 'rows', 'late']);
  });

  it.each([
    ['def run(:\n', 'has a syntax error at line 1, column 9'],
    ['def main(): pass', 'defines no function named run'],
    ['run = 3', 'has a run that is not a function'],
    ['def run(task, db): pass', 'has a run that takes 2 arguments'],
    ['run = lambda: (yield)', 'has a run that is a generator'],
    ['\nimport nope', "cannot be loaded at line 2: ModuleNotFoundError: No module named 'nope' (the interpreter is"],
    [
      body('raise ValueError("no luck") from KeyError("far")'),
      "failed at line 3: ValueError: no luck: KeyError: 'far'",
    ],
    [body('sys.exit()'), 'exited with status 0 at line 3 before it had finished'],
    [body('sys.exit("bad input")'), 'exited with status 1 at line 3 before it had finished: bad input'],
    [body('print("bad", file=sys.stderr); os._exit(3)'), 'exited with status 3 before it had finished: bad'],
    [body('os.kill(os.getpid(), 9)'), 'was killed by SIGKILL before it had finished'],
    [body('threading.Timer(0.1, lambda: 1 / 0).start()', DONE), 'failed at line 3: ZeroDivisionError'],
    [body('task.secret("nope")'), 'the secret "nope" is missing'],
    [body('pass'), 'returned None, but it must return a dictionary'],
    [body('return {"rowCount": 1, "offset": [1]}'), /nothing as its row_count.*a value of type list as its offset/],
    [body('return {"row_count": True, "offset": float("nan")}'), /True as its row_count.*nan as its offset/],
    [body('return {"row_count": 1, "offset": "2"}'), 'text as its offset, but the stored offset is a number'],
  ])('fails with the cause: %j', async (source, problem) => {
    await expect(ingest(pyScript(source), { offset: { type: 'number', value: 1 } })).rejects.toThrow(problem);
  });

  it('has its output and its logging logged, each at its level', async () => {
    const deps = depsWith();
    const source = body(
      'logging.basicConfig(); print("é", end=""); print("b", file=sys.stderr)',
      'logging.getLogger("lib").info("c %d", 1); logging.debug("no"); task.logger.warning("d"); task.logger.critical("e")',
      'return {"row_count": 1, "ofset": 2}',
    );
    await ingest(pyScript(source), {}, deps);
    const unread = 'warn Only row_count and offset are read from its result, not ofset.';
    expect(deps.lines.sort()).toEqual(['error e', 'info c 1', 'info é', unread, 'warn b', 'warn d']);
  });

  it('shows no secret, however Python writes it', async () => {
    const deps = depsWith({ key: `hunter's "é" \\ ~/(2)` });
    deps.logger.debug = deps.logger.info as never;
    const source = body(
      'key = task.secret("key"); parse = urllib.parse',
      'print([key], key.encode(), json.dumps(key), parse.quote(key), parse.quote(key, safe=""), parse.quote_plus(key))',
      '{}[key]',
    );
    await expect(ingest(pyScript(source), {}, deps)).rejects.toThrow(/KeyError: '\[redacted\]'$/);
    expect(deps.lines).toContain('info Traceback (most recent call last):');
    expect(deps.lines.filter((line) => line.includes('hunter'))).toEqual([]);
  });
});

describe('parsing a Python script', () => {
  it.each([
    '1 / 0\ndef run(task, extra=1, *rest, flag=False):\n  def rows(): yield 1',
    'try:\n  from a import go as run\nexcept ImportError:\n  pass',
    '@inject\ndef run(task, db): pass',
    'def run(a, b): pass\nrun = partial(run, 1)',
  ])('passes %j', async (source) => expect(await scriptProblem(pyScript(source))).toBeUndefined());

  it.each([
    ['class Job:\n  def run(self): pass', 'defines no function named run'],
    ['class run: pass', 'not a function'],
    ['async def run(): yield', 'a generator'],
    ['def run(*, task): pass', 'needs task by keyword'],
    ['def run():\n  pass\nreturn 1', 'syntax error at line 3'],
  ])('refuses %j', async (source, problem) => expect(await scriptProblem(pyScript(source))).toContain(problem));
});

/** Starts a child in a session of its own, and logs both ids. */
const withChild = (rest: string) =>
  body('print("pids", os.getpid(), subprocess.Popen(["sleep", "100"], start_new_session=True).pid)', rest);
/** It never lets another Python thread run. */
const BUSY = 'import re; re.match("(a+)+$", "a" * 99 + "b")';

async function expectGone(log: string) {
  const pids = pidsIn(log)!;
  expect(pids).toHaveLength(2);
  await eventually(() => !pids.some(isAlive));
}

describe('a Python script and its children are killed', () => {
  it.each([
    [DONE, 30_000, 'returned with a child process still open'],
    ['sys.exit(1)', 30_000, 'exited with status 1'],
    [BUSY, 3000, 'a.py timed out after 3 s (ScriptTimeout), and was killed'],
  ])('after %s', async (rest, timeoutMs, said) => {
    const deps = depsWith();
    const ending = await ingest(pyScript(withChild(rest), { timeoutMs }), {}, deps).catch(String);
    expect([ending, ...deps.lines].join()).toContain(said);
    await expectGone(deps.lines.join());
  });

  it('when Landfall is killed', async () => {
    const command = startLandfall(['pull'], projectOf(withChild(BUSY)));
    await eventually(() => pidsIn(command.stderr));
    await command.kill();
    await expectGone(command.stderr);
  });
});

function projectOf(source: string, settings = {}) {
  const object = { Connection: 'c', DataPlatformObjectName: 'orders', ScriptName: 'orders.py', ...settings };
  const project = projectWith({ ConnectionType: 'script' }, [object]);
  project.write('ingestion_scripts/orders.py', source);
  return project;
}

it('pulls, backfills and hands off, with the interpreter that Python names', async () => {
  const project = projectOf(
    body(
      'given = [task.input_params, str(task.offset), task.backfill and task.run_date.isoformat(), task.secret("key")]',
      '(task.output_dir / "task.json").write_text(json.dumps(given))',
      'return {"row_count": 3, "offset": (task.offset or 2**60) + 1}',
    ),
    { InputParams: { pageSize: 5 }, PostBronzeScript: 'post.py', Python: '.venv/bin/python' },
  );
  project.write(
    'ingestion_scripts/post.py',
    body(
      'print("post", task.object, json.load(open(task.manifest_path))["run"] == task.run_id, task.files[0]["name"])',
    ),
  );
  const options = { cwd: project.cwd, env: { LANDFALL_SECRET_KEY: 'k3y' } };
  for (const command of ['validate', 'doctor', 'pull']) {
    const { status, stdout, stderr } = await landfall([command], options);
    expect(status).toBeGreaterThan(0);
    expect(stdout + stderr).toContain(`needs Python, but ${project.path('.venv/bin/python')} was not found`);
  }

  mkdirSync(project.path('.venv/bin'), { recursive: true });
  const installed = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' });
  symlinkSync(installed.trim(), project.path('.venv/bin/python'));
  expect((await landfall(['validate'], options)).status).toBe(0);
  async function pull(...args: string[]) {
    const { status, actions, stderr } = await landfall(['pull', 'orders', '--json', ...args], options);
    expect([status, stderr]).toEqual([0, expect.stringContaining('post orders True task.json')]);
    return JSON.parse(project.read('lake', pulledFiles(actions)[0].destination));
  }
  expect(await pull()).toEqual([{ pageSize: 5 }, 'None', false, 'k3y']);
  expect(await pull('--backfill', '2026-03-01')).toEqual([{ pageSize: 5 }, 'None', '2026-03-01', 'k3y']);
  expect((await pull())[1]).toBe('1152921504606846977');
  const manifests = project.list('lake').filter((path) => path.includes('/_tracking/landfall/'));
  expect(
    manifests.map((path) => readManifest(path, readFileSync(project.path('lake', path))).run.script?.offset),
  ).toContainEqual({
    type: 'number',
    value: '1152921504606846978',
  });
  expect(existsSync(project.path('ingestion_scripts/__pycache__'))).toBe(false);
});
