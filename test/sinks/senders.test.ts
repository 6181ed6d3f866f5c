import { createHmac } from 'node:crypto';
import { describe, expect, it, vi } from 'vitest';
import { alertOf } from '../../src/sinks/sender.js';
import { httpReceiver, mailReceiver } from '../standins/receivers.js';
import { makeProject } from '../support/project.js';
import { MARKUP, notice, sendTo } from './sending.js';

async function posted(type, notices = [notice()], more = {}) {
  const { url, requests } = await httpReceiver();
  expect(await sendTo({ type, address: { url }, ...more }, notices)).toBeUndefined();
  return requests;
}

const mailTo = (url: string) =>
  ({ type: 'email', address: { url }, from: 'l@example.com', to: ['a@example.com', 'B <b@example.com>'] }) as const;
const tables = (length: number, fields = {}) =>
  Array.from({ length: length }, (_, n) => notice({ object: `table_${n}`, ...fields }));

it('gives each notification its own id, and each report one key', () => {
  const later = '2026-03-02T09:00:00.000Z';
  const life = [{}, { repeat: 1 }, { at: later }, { severity: 'critical' }, { state: 'resolved' }] as const;
  const alerts = life.map((fields) => alertOf(notice(fields)));
  expect(new Set(alerts.map(({ id }) => id)).size).toBe(5);
  expect(new Set(alerts.map(({ key }) => key)).size).toBe(1);
  const others = [{ since: later }, { object: 'x' }, { connection: 'x' }, { kind: 'held' }] as const;
  for (const fields of others) expect(alertOf(notice(fields)).key).not.toBe(alerts[0].key);
  expect(alertOf(notice({ message: 'other words', files: [] })).id).toBe(alerts[0].id);
});

describe('what is sent', () => {
  it('webhook: one signed report a request', async () => {
    const [first, second] = await posted('webhook', tables(2), { keySecret: 'k' });
    expect(first.json).toEqual({ ...alertOf(notice({ object: 'table_0' })), fileCount: 1 });
    const signature = createHmac('sha256', 'value-of-k').update(second.body).digest('hex');
    expect(second.headers).toMatchObject({
      'x-landfall-signature': `sha256=${signature}`,
      'x-landfall-id': second.json.id,
    });
    expect((await posted('webhook'))[0].headers).not.toHaveProperty('x-landfall-signature');
  });

  it('slack: plain text, escaped', async () => {
    const [{ json, body }] = await posted('slack', [notice({ object: '<@U1>' })]);
    expect(body).not.toMatch(/[<>]/);
    expect(json.mrkdwn).toBe(false);
    expect(json.blocks.map(({ text }) => [text.type, text.text])).toEqual([
      ['plain_text', 'WARNING stale: acme/&lt;@U1&gt;'],
      ['plain_text', '&lt;!channel&gt; [x](y) &lt;b&gt;.csv is 3 h old.'],
    ]);
  });

  it('teams: text runs only', async () => {
    const [{ json }] = await posted('teams', [notice({ message: `${MARKUP} {{{DATE(2026-03-02T00:00:00Z)}}` })]);
    const runs = json.attachments[0].content.body.flatMap(({ inlines }) => inlines);
    expect(runs.map(({ type }) => type)).toEqual(['TextRun', 'TextRun']);
    expect(runs[1].text).toContain(MARKUP);
    expect(runs[1].text).not.toContain('{{');
  });

  it('pagerduty: trigger and resolve share a key', async () => {
    const [trigger, resolve] = await posted('pagerduty', [notice(), notice({ state: 'resolved' })], { keySecret: 'k' });
    const { dedup_key, payload } = trigger.json;
    expect(trigger.json.event_action).toBe('trigger');
    expect(payload).toMatchObject({
      severity: 'warning',
      source: 'acme/orders',
      summary: expect.stringContaining(MARKUP),
    });
    expect(resolve.json).toEqual({ routing_key: 'value-of-k', event_action: 'resolve', dedup_key });
  });

  it.each(['/am', '/am/', '/am/api/v2/alerts'])(
    'alertmanager at %s: an escalation ends the less severe alert',
    async (path) => {
      const { url, requests } = await httpReceiver();
      const at = '2026-03-02T11:01:00.000Z';
      const escalation = notice({ severity: 'critical', previousSeverity: 'warning', at });
      await sendTo({ type: 'alertmanager', address: { url: url + path }, keySecret: 'k' }, [notice(), escalation]);
      expect(requests).toMatchObject([{ path: '/am/api/v2/alerts', headers: { authorization: 'Bearer value-of-k' } }]);
      expect(requests[0].json).toMatchObject([
        { labels: { severity: 'warning' }, endsAt: at },
        { labels: { severity: 'critical', alertname: 'landfall_stale' } },
      ]);
      expect(Date.parse(requests[0].json[1].endsAt)).toBeGreaterThan(Date.now());
    },
  );

  it('email: plain text over TLS, where a name cannot add a header', async () => {
    const onAuth = ({ username, password }, _, done) => done(null, { user: `${username} ${password}` });
    const { url, mails } = await mailReceiver({ onAuth });
    const target = mailTo(url.replace('//', '//me%40example.com:p%2Fw@'));
    expect(await sendTo(target, [notice({ object: 'a\r\nBcc: c@example.com' })])).toBeUndefined();
    expect(mails).toMatchObject([{ to: ['a@example.com', 'b@example.com'], user: 'me@example.com p/w', secure: true }]);
    expect(mails[0].head).toMatch(/^Content-Type: text\/plain/m);
    expect(mails[0].head).not.toMatch(/^Bcc/m);
    expect(mails[0].body).toContain(MARKUP);
  });

  it('email: smtps is encrypted from the start', async () => {
    const { url, mails } = await mailReceiver({ secure: true });
    expect(await sendTo(mailTo(url.replace('smtp:', 'smtps:')))).toBeUndefined();
    expect(mails).toMatchObject([
      { secure: true, head: expect.stringContaining('[Landfall] WARNING stale: acme/orders') },
    ]);
  });

  it('a message for 200 tables names them all, the most severe first', async () => {
    const notices = [...tables(200), notice({ object: 'worst', severity: 'critical' })];
    for (const type of ['slack', 'teams']) {
      const requests = await posted(type, notices);
      expect(requests).toHaveLength(1);
      expect(requests[0].body).toContain('acme: 1 critical, 200 warning');
      expect(requests[0].body.match(/worst|table_\d+/g)).toEqual([
        'worst',
        ...tables(200)
          .map((n) => n.object)
          .sort(),
      ]);
    }
  });

  it('counts what it cannot name', async () => {
    const [{ body }] = await posted('slack', tables(5000));
    expect(body.match(/table_/g)!.length + Number(/And (\d+) more/.exec(body)![1])).toBe(5000);
  });
});

describe.each(['x', '&', '😀', '\u0001'])('with 10,000 files whose names are full of %j', (filler) => {
  const name = filler.repeat(500);
  const files = Array(10_000).fill({ ...notice().files[0], name });
  const huge = { files, message: name.repeat(40), connection: name };

  it('every message fits its service', async () => {
    for (const notices of [[notice({ ...huge, object: name })], tables(60, huge), tables(60, { message: filler })]) {
      const [slack] = await posted('slack', notices);
      const [header, ...sections] = slack.json.blocks.map(({ text }) => text.text);
      expect(header.length).toBeLessThanOrEqual(150);
      expect(sections.length).toBeLessThan(50);
      for (const text of sections) expect(text.length).toBeLessThanOrEqual(3000);
      const [teams] = await posted('teams', notices);
      expect(Math.max(Buffer.byteLength(teams.body), 2 * teams.body.length)).toBeLessThan(28_000);
      expect(slack.body + teams.body).not.toMatch(/\\ud83d/);
    }
    const [pagerduty] = await posted('pagerduty', [notice(huge)], { keySecret: 'k' });
    expect(pagerduty.json.payload.summary.length).toBeLessThanOrEqual(1024);
    const [webhook] = await posted('webhook', [notice(huge)]);
    expect(webhook.json.fileCount).toBe(10_000);
    const [alertmanager] = await posted('alertmanager', [notice(huge)]);
    for (const { body } of [pagerduty, webhook, alertmanager]) expect(Buffer.byteLength(body)).toBeLessThan(128_000);
  });
});

describe('failures', () => {
  it.each([
    [400, true],
    [413, true],
    [401, false],
    [404, false],
    [429, false],
    [503, false],
    [307, false],
  ])('%i: permanent is %s, and the error shows neither the address nor the response', async (status, permanent) => {
    const receiver = await httpReceiver();
    receiver.respond = (response) => response.writeHead(status, 'hush', { location: '/hush/next' }).end('hush');
    const failure = await sendTo({ type: 'webhook', address: { url: `${receiver.url}/hush` } });
    expect(failure).toMatchObject({ message: expect.stringContaining(String(status)), advice: { permanent } });
    expect(failure!.message).not.toMatch(/hush|127/);
    expect(receiver.requests).toHaveLength(1);
  });

  it('reads Retry-After as seconds or as a date', async () => {
    const receiver = await httpReceiver();
    const waitAfter = async (header: string) => {
      receiver.respond = (response) => response.writeHead(429, { 'retry-after': header }).end();
      return (await sendTo({ type: 'slack', address: { url: receiver.url } }))!.advice.retryAfterMs;
    };
    expect(await waitAfter('7')).toBe(7000);
    expect(await waitAfter(new Date(Date.now() + 600_000).toUTCString())).toBeGreaterThan(500_000);
    expect(await waitAfter('soon')).toBeUndefined();
  });

  it('names a secret that holds no address, and reads secrets again after a failure', async () => {
    const receiver = await httpReceiver();
    await receiver.stop();
    const forget = vi.fn();
    const send = (hook: string) => sendTo({ type: 'teams', address: { secret: 'hook' } }, [notice()], { hook }, forget);
    expect((await send('hush'))!.message).toBe('the secret "hook" is not an http:// or https:// address');
    expect((await send(receiver.url))!.message).toBe('it cannot be reached (ECONNREFUSED)');
    expect(forget.mock.calls).toEqual([['hook'], ['hook']]);
  });

  it('does not drop a report that was refused for a key which has since been rotated', async () => {
    const receiver = await httpReceiver();
    receiver.respond = (response) => response.writeHead(400).end();
    const values = { k: 'old' };
    const rotate = vi.fn(() => (values.k = 'new'));
    const send = () =>
      sendTo({ type: 'pagerduty', address: { url: receiver.url }, keySecret: 'k' }, [notice()], values, rotate);
    expect([(await send())!.advice.permanent, (await send())!.advice.permanent]).toEqual([false, true]);
  });

  it('sends the user and password of an address as basic authentication', async () => {
    const { url, requests } = await httpReceiver();
    await sendTo({ type: 'webhook', address: { url: url.replace('//', '//me:p%40ss@') } });
    expect(requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  it.each([
    ['onRcptTo', 550, false],
    ['onData', 451, false],
    ['onData', 554, true],
  ])('email: %s answering %i', async (stage, responseCode, permanent) => {
    const refuse = (first, _, done) => {
      first.resume?.();
      done(Object.assign(new Error('hush'), { responseCode }));
    };
    const failure = await sendTo(mailTo((await mailReceiver({ [stage]: refuse })).url));
    expect(failure).toMatchObject({ message: expect.stringContaining(String(responseCode)), advice: { permanent } });
    expect(failure!.message).not.toContain('hush');
  });

  it("module: passes on the error's message and advice, but no address", async () => {
    const { path } = makeProject('', {
      'throws.mjs': `export default { send() {
        throw Object.assign(new Error('no luck at https://example.com/hush'), { retryAfterSeconds: 3 });
      } };`,
      'empty.mjs': 'export const sink = 1;',
    });
    expect(await sendTo({ type: 'module', path: path('throws.mjs') })).toMatchObject({
      message: 'no luck at [address]',
      advice: { permanent: false, retryAfterMs: 3000 },
    });
    expect((await sendTo({ type: 'module', path: path('empty.mjs') }))!.message).toMatch(/default export .* neither/);
  });
});
