import { html, raw } from 'hono/html';
import { Marked } from 'marked';
import type { Html } from './layout.js';

const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

const markdown = new Marked({
  renderer: {
    heading({ depth, text, tokens }) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    // The other pages of the manual are not served.
    link({ href, tokens }) {
      return href.startsWith('#')
        ? false
        : `${this.parser.parseInline(tokens)} <span class="soft">(docs/${href})</span>`;
    },
  },
});

/** The runbook ships with the package. It is Landfall's own text, so its markup is trusted. */
export const runbookView = (text: string): Html =>
  html`<article class="card prose">${raw(markdown.parse(text, { async: false }))}</article>`;
