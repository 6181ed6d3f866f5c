import { request } from './request.js';
import type { Sender, SinkCredentials } from './sender.js';
import { digest, jsonBytes } from './wording.js';

/** Teams accepts about 28 KB, and counts two bytes for a character. */
const BUDGET_BYTES = 12_000;

const COLOURS = { critical: 'Attention', warning: 'Warning', info: 'Default', resolved: 'Good' };

/** A `TextRun`, unlike a `TextBlock`, is not read as Markdown. A zero-width space keeps `{{DATE(…)}}` from being run. */
const paragraph = (text: string, style = {}) => ({
  type: 'RichTextBlock',
  inlines: [{ type: 'TextRun', text: text.replace(/\{(?=\{)/g, '{\u200b'), ...style }],
});

export const teams = (credentials: SinkCredentials): Sender => ({
  grouped: true,
  send(alerts, signal) {
    const { title, level, lines } = digest(alerts, BUDGET_BYTES, (line) => jsonBytes(paragraph(line)));
    const heading = paragraph(title, { weight: 'Bolder', size: 'Medium', color: COLOURS[level] });
    const content = {
      $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
      type: 'AdaptiveCard',
      version: '1.4',
      msteams: { width: 'Full' },
      body: [heading, ...lines.map((line) => paragraph(line))],
    };
    const attachments = [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }];
    return request(credentials, { body: JSON.stringify({ type: 'message', attachments }) }, signal);
  },
});
