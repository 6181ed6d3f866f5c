import { request } from './request.js';
import type { Sender, SinkCredentials } from './sender.js';
import { digest, jsonBytes, shorten } from './wording.js';

const MAX_SECTION = 3000;
const BUDGET_BYTES = 11_000;
/** Every line counts as at least this size, which keeps a message under Slack's limit of 50 blocks. */
const MIN_LINE_BYTES = 250;

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** `plain_text` is not searched for mentions, links or markup. */
const plain = (text: string, maxLength: number) => ({
  type: 'plain_text',
  text: shorten(escaped(text), maxLength).replace(/&[a-z]*…$/, '…'),
  emoji: false,
});

const section = (line: string) => ({ type: 'section', text: plain(line, MAX_SECTION) });

export const slack = (credentials: SinkCredentials): Sender => ({
  grouped: true,
  send(alerts, signal) {
    const { title, lines } = digest(alerts, BUDGET_BYTES, (line) => Math.max(jsonBytes(section(line)), MIN_LINE_BYTES));
    const blocks = [{ type: 'header', text: plain(title, 150) }, ...lines.map(section)];
    return request(credentials, { body: JSON.stringify({ text: escaped(title), mrkdwn: false, blocks }) }, signal);
  },
});
