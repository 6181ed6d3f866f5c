import { Document, isMap, isSeq, visit } from 'yaml';
import { printable } from '../core/util/text.js';

/** Settings by their keys in a configuration, and comments on the choices that a person should check. */
export interface Proposal {
  settings: Record<string, unknown>;
  comments: Record<string, string | undefined>;
}

export interface ObjectProposal extends Proposal {
  columns: Proposal[];
}

const LINE_WIDTH = 110;

/** Later settings override earlier ones. Null removes a key, and undefined leaves it. */
export function joined(...proposals: Proposal[]): Proposal {
  const settings = Object.entries(
    Object.fromEntries(
      proposals.flatMap((each) => Object.entries(each.settings).filter(([, value]) => value !== undefined)),
    ),
  );
  return {
    settings: Object.fromEntries(settings.filter(([, value]) => value !== null)),
    comments: Object.fromEntries(proposals.flatMap((each) => Object.entries(each.comments))),
  };
}

const settingsOf = ({ settings, columns }: ObjectProposal): Record<string, unknown> =>
  columns.length > 0 ? { ...settings, Columns: columns.map((column) => column.settings) } : settings;

const wrapped = (comment: string | undefined) =>
  comment &&
  printable(comment)
    .replace(new RegExp(`(.{1,${LINE_WIDTH}})(?: +|$)`, 'g'), ' $1\n')
    .trimEnd();

/** With one line for each column. */
export function yamlOf(proposal: ObjectProposal, heading: string): string {
  const document = new Document(settingsOf(proposal));
  document.commentBefore = wrapped(heading) ?? null;
  for (const { key } of isMap(document.contents) ? document.contents.items : [])
    Object.assign(key as object, { commentBefore: wrapped(proposal.comments[String(key)]) });
  const columns = document.get('Columns');
  if (isSeq(columns))
    columns.items.forEach((item, at) => {
      const comments = Object.values(proposal.columns[at]?.comments ?? {});
      Object.assign(item as object, { flow: true, commentBefore: wrapped(comments.filter(Boolean).join(' ')) });
    });
  visit(document, {
    Seq(_, list) {
      list.flow = list !== columns;
    },
    Scalar(_, scalar) {
      // A supplier's text must not be read as the name of a variable.
      if (typeof scalar.value === 'string') scalar.value = scalar.value.replace(/\$\{(?=\s*env\s*:)/gi, '$$$&');
    },
  });
  return document.toString({ lineWidth: 0, singleQuote: true });
}
