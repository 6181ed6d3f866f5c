import { samplesIn } from '../http/samples.js';
import { startRun, type CommandOptions } from '../support/landfall.js';

/** A running Landfall with `Http: { Port: 0 }`. */
export async function serving(options: CommandOptions, args: string[] = []) {
  const run = startRun(options, args);
  const port = await run.until(() => /Listening on http:\S+:(\d+)/.exec(run.stderr)?.[1]);
  const url = `http://127.0.0.1:${port}`;
  const text = async (path: string, headers = {}) => (await fetch(url + path, { headers })).text();
  return {
    run,
    url,
    text,
    /** A page's words, without its markup. */
    words: async (path: string) =>
      (await text(path))
        .replace(/<(style|script)>[^]*?<\/\1>|<[^>]+>/g, ' ')
        .replace(/\s+/g, ' ')
        .replaceAll('&quot;', '"'),
    scrape: async (headers = {}) => samplesIn(await text('/metrics', headers)),
  };
}
