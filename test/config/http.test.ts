import { expect, it } from 'vitest';
import { load, objectSetting, diagnosticsOf } from './loading.js';

const withMain = (lines: string) => `${objectSetting()}${lines}\n`;

it('serves nothing unless asked, and then only on loopback', () => {
  expect(load(withMain('')).http).toBeUndefined();
  expect(load(withMain('Http: {}')).http).toEqual({ host: '127.0.0.1', port: 8080, secrets: [], operatorSecrets: [] });
  const { http } = load(withMain('http: { host: "[::]", port: "0", secret: page }'));
  expect(http).toEqual({ host: '::', port: 0, secrets: ['page'], operatorSecrets: [] });
});

it('accepts a webhook together with a hub, with one key or two', () => {
  const events = (secret: string) => `Http: {}\nEvents: { EventHub: { Secret: hub }, Webhook: { Secret: ${secret} } }`;
  expect(load(withMain(events('a')))).toMatchObject({ hub: { secret: 'hub' }, webhook: { secrets: ['a'] } });
  expect(load(withMain(events('[a, b]'))).webhook).toEqual({ secrets: ['a', 'b'] });
});

it.each([
  ['Events: { Webhook: { Secret: a } }', /Events: .*Add Http/],
  ['Http: {}\nEvents: { Webhook: {} }', /Webhook: Set Secret/],
  ['Http: {}\nEvents: { Webhook: { Secret: [] } }', /Webhook: Set Secret/],
  ['Http: {}\nEvents: { Webhook: { Secret: "the+key==" } }', /Secret: This takes the name of a secret: [^+]*$/],
  ['Http: { Host: "0.0.0.0:80" }', /Host: .*no scheme or port/],
  ['Http: { Port: 65536 }', /Port: 65536 is out of range/],
  ['Http: { Secret: [] }', /Http: .*Secret/],
])('refuses %j', (lines, message) => {
  expect(diagnosticsOf('error', withMain(lines))).toEqual([expect.stringMatching(message)]);
});
