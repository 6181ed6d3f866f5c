import { readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { runPostScript, MAX_CONCURRENT_SCRIPTS } from '../../../src/effects/scripts/runScript.js';
import { eventually } from '../../support/landfall.js';
import { tempFolder } from '../../support/project.js';
import { depsWith, ingest, isAlive, pidsIn, scriptIn, withChild } from './running.js';

const body = (code: string) => `export async function run(task) {\n${code}\n}`;

describe('a script', () => {
  it.each([
    ['a.js', 'export const run = () => ({ rowCount: 1 });', {}],
    ['a.js', 'export const run = () => ({ rowCount: 1 });', { 'package.json': '{}' }],
    ['a.js', '\ufeffexport default { rows: await 1, run() { return { rowCount: this.rows }; } };\r\n', {}],
    [
      'a.js',
      'module.exports = { run: async () => ({ rowCount: require("./b.js") }) };',
      { 'b.js': 'module.exports = 1' },
    ],
    ['sub/ä #1%.mjs', 'export default function run() { return { rowCount: 1 }; }', {}],
    ['a.cjs', 'exports.run = () => { setInterval(() => {}, 10); return { rowCount: 1n }; };', {}],
  ])('runs as %s: %s', async (name, source, files) => {
    const deps = depsWith();
    expect(await ingest(scriptIn(source, { name, files }), {}, deps)).toEqual({ rowCount: 1 });
    expect(deps.lines).toEqual([]);
  });

  it('gets its task, with a date as a Date', async () => {
    const script = scriptIn(
      body(`
        (await import('node:fs')).writeFileSync(task.outputDir + '/a.csv', '');
        console.log(JSON.stringify([task.params, task.runDate, task.backfill]));
        return { rowCount: 2, offset: new Date(task.offset.getTime() + 1), ofset: 1 };`),
      { params: { pageSize: 5 } },
    );
    const [deps, outputDir] = [depsWith(), tempFolder()];
    const result = await ingest(
      script,
      { offset: { type: 'date', value: '2026-03-01T00:00:00.000Z' }, outputDir },
      deps,
    );
    expect(result).toEqual({ rowCount: 2, offset: { type: 'date', value: '2026-03-01T00:00:00.001Z' } });
    expect(readdirSync(outputDir)).toEqual(['a.csv']);
    expect(deps.lines.sort()).toEqual([
      'info [{"pageSize":5},"2026-03-02",false]',
      'warn Only rowCount and offset are read from its result, not ofset.',
    ]);
  });

  it.each(['', 'setInterval(() => {}, 1000);'])('finishes a stream that it did not wait for. %s', async (rest) => {
    const outputDir = tempFolder();
    const code = `const [fs, { Readable }] = [await import('node:fs'), await import('node:stream')];
      Readable.from(Array(2000).fill('x'.repeat(1000))).pipe(fs.createWriteStream(task.outputDir + '/a'));
      ${rest} return { rowCount: 1 };`;
    await ingest(scriptIn(body(code)), { outputDir });
    expect(statSync(`${outputDir}/a`).size).toBe(2_000_000);
  });

  it('gets the manifest as a post step, and need return nothing', async () => {
    const deps = depsWith();
    const input = { manifest: 'Files/m.json', manifestPath: '/m', bronze: '/', runId: 'r', runDate: '2026-03-02' };
    const script = scriptIn(body('task.logger.error("%s of %s", task.manifest, task.object)'));
    await runPostScript(script, { ...input, connection: 'c', object: 'o', files: [] }, deps);
    expect(deps.lines).toEqual(['error Files/m.json of o']);
  });

  it.each([
    ['export function run() {\n  return {;\n}', 'has a syntax error at line 2, column 11: Unexpected token'],
    ['export function main() {}', 'exports no function named run'],
    ['import "no-such-package"; export function run() {}', "cannot be loaded: Cannot find package 'no-such-package'"],
    [
      body('throw new Error("no luck", { cause: new RangeError("far") })'),
      'failed at line 2: no luck: RangeError: far',
    ],
    [body('throw { code: 7 }'), 'failed: { code: 7 }'],
    [body('setTimeout(() => null.x); await new Promise(() => {})'), 'failed at line 2: TypeError: Cannot read'],
    [body('console.error("bad input"); process.exit(3)'), 'exited with status 3 before it had finished: bad input'],
    [body('process.exit()'), 'exited with status 0 before it had finished'],
    [body('process.kill(process.pid, "SIGKILL")'), 'was killed by SIGKILL before it had finished'],
    [body('await new Promise(() => {})'), 'waits for a promise that can never settle'],
    [body('(await import("node:fs")).createWriteStream("no/a").end(); return { rowCount: 1 }'), 'failed: ENOENT'],
    [body('return 3'), 'returned 3, but it must return { rowCount, offset? }'],
    [body('await task.secret("nope")'), 'the secret "nope" is missing'],
    [body('return `Bearer ${task.secret("key")}`'), 'task.secret(name) returns a promise, which must be awaited'],
  ])('fails with the cause: %s', async (source, problem) => {
    const error = await ingest(scriptIn(source), {}, depsWith({ key: 'k3y' })).catch((error) => error);
    expect(error).toMatchObject({ name: 'LandfallError', message: expect.stringMatching(/^the script a\.js /) });
    expect(error.message).toContain(problem);
  });

  it.each([
    ['export function run() { return {; }', 'script_invalid'],
    ['export function main() {}', 'script_invalid'],
    ['import "no-such-package"; export function run() {}', 'script_not_loaded'],
    [body('throw new Error(`row ${Math.random()}`, { cause: "mine" })'), 'script_threw'],
    [body('process.exit(3)'), 'script_exited 3'],
    [body('process.kill(process.pid, "SIGKILL")'), 'script_exited SIGKILL'],
    [body('await new Promise(() => {})'), 'script_stuck'],
    [body('return 3'), 'script_bad_result'],
  ])('gives the kind of fault as data: %s', async (source, cause) => {
    await expect(ingest(scriptIn(source))).rejects.toMatchObject({ cause });
  });

  it('has a cause for a time-out and for a missing file', async () => {
    const script = scriptIn(body('for (;;);'), { timeoutMs: 100 });
    await expect(ingest(script)).rejects.toMatchObject({ cause: 'script_timed_out' });
    rmSync(script.path);
    await expect(ingest(script)).rejects.toMatchObject({ cause: 'script_missing' });
  });

  it('is refused once it has been deleted, or has become a link that leads outside', async () => {
    const script = scriptIn('', { files: { 'b.js': '' } });
    rmSync(script.path);
    await expect(ingest(script)).rejects.toThrow(`a.js does not exist in ${script.folder}, which has b.js`);
    symlinkSync(scriptIn('').path, script.path);
    await expect(ingest(script)).rejects.toThrow('a.js is outside');
  });
});

describe('output', () => {
  it('is logged line by line to its end, with long lines cut', async () => {
    const deps = depsWith();
    const code = `for (let n = 0; n < 20000; n++) console.log('line ' + n);
      console.error('é'.repeat(1e6)); process.stdout.write('a\\r\\nb'); return { rowCount: 0 };`;
    await ingest(scriptIn(body(code)), {}, deps);
    const printed = deps.lines.filter((line) => line.startsWith('info'));
    expect([printed.length, ...printed.slice(-3)]).toEqual([20_002, 'info line 19999', 'info a', 'info b']);
    expect(deps.lines.filter((line) => line.startsWith('warn'))).toEqual([`warn ${'é'.repeat(8000)}…`]);
  });

  it('shows no secret, nor does an error or the environment', async () => {
    vi.stubEnv('LANDFALL_SECRET_OTHER', 'hunter2');
    onTestFinished(() => void vi.unstubAllEnvs());
    const deps = depsWith({ key: 'hunter "2"/x', pem: 'hunter-line-1\nhunter-line-2' });
    const code = `const [key, pem] = await Promise.all([task.secret('key'), task.secret('pem')]);
      console.log(key, encodeURIComponent(key), JSON.stringify(key), process.env.LANDFALL_SECRET_OTHER);
      console.log('x'.repeat(7994) + key); console.error(pem); task.logger.info({ pem });
      throw new Error('refused ' + key);`;
    await expect(ingest(scriptIn(body(code)), {}, deps)).rejects.toThrow(/: refused \[redacted\]$/);
    expect(deps.lines).toContain('info [redacted] [redacted] "[redacted]" undefined');
    expect([deps.lines.length, deps.lines.filter((line) => line.includes('hunter'))]).toEqual([5, []]);
    expect(deps.forgotten.sort()).toEqual(['key', 'pem']);
  });
});

describe('a script and its children are killed', () => {
  const gone = async (lines: string[]) => {
    const pids = pidsIn(lines.join())!;
    expect(pids).toHaveLength(2);
    await eventually(() => !pids.some(isAlive));
  };

  it('when it returns or exits', async () => {
    for (const rest of ['return { rowCount: 0 }', 'process.exit(1)']) {
      const deps = depsWith();
      await ingest(scriptIn(withChild(rest)), {}, deps).catch(() => undefined);
      await gone(deps.lines);
      expect(deps.lines.join().includes('returned with a child process still open')).toBe(rest.startsWith('return'));
    }
  });

  it('at the time limit, even in a loop that ignores signals', async () => {
    const deps = depsWith();
    const script = scriptIn(withChild('process.on("SIGTERM", () => {}); for (;;);'), { timeoutMs: 3000 });
    await expect(ingest(script, {}, deps)).rejects.toThrow('a.js timed out after 3 s (ScriptTimeout), and was killed');
    await gone(deps.lines);
  });

  it.runIf(process.platform === 'linux')('on an abort, even a child that has left the group', async () => {
    const abort = new AbortController();
    const deps = depsWith({}, abort.signal);
    const ending = ingest(scriptIn(withChild('await new Promise(() => {})', true)), {}, deps);
    await eventually(() => deps.lines.length > 0);
    abort.abort();
    await expect(ending).rejects.toThrow('a.js was interrupted');
    await gone(deps.lines);
  });
});

it('limits the number of concurrent scripts, and drops a waiting one on an abort', async () => {
  const [running, waiting] = [new AbortController(), new AbortController()];
  const script = scriptIn(body('console.log("up"); await new Promise(() => setInterval(() => {}, 1000))'));
  const [first, last] = [depsWith({}, running.signal), depsWith({}, waiting.signal)];
  const others = Promise.allSettled(Array.from({ length: MAX_CONCURRENT_SCRIPTS }, () => ingest(script, {}, first)));
  // It would fail immediately if it were started.
  const extra = ingest({ ...script, path: `${script.path}.gone` }, {}, last);
  await eventually(() => first.lines.length === MAX_CONCURRENT_SCRIPTS);
  waiting.abort();
  await expect(extra).rejects.toThrow('was interrupted');
  running.abort();
  await others;
});
