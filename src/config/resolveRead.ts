import type { ReadSettings } from '../core/model/tableSettings.js';
import { Diagnostics } from './diagnostics.js';
import type { ObjectDraft } from './objectDraft.js';
import { READ_KEYS } from './readKeys.js';
import { InvalidValueError } from './valueTypes.js';

type ReadKey = keyof typeof READ_KEYS;

function validate(draft: ObjectDraft, key: ReadKey): void {
  const node = draft.layer[key]?.node;
  const found = new Diagnostics();
  try {
    if (node) READ_KEYS[key].type.strict.parse(node, found);
  } catch (error) {
    if (!(error instanceof InvalidValueError)) throw error;
    draft.error(key, error.message);
  }
  for (const { level, line, path, key: inner = '', message } of found.all())
    draft.report(level, key, `${path ?? `${inner}, on line ${line}`}: ${message}`);
}

/** Call this only for an object that loads a table. Invalid values of the read keys are reported here. */
export function resolveRead(draft: ObjectDraft): ReadSettings {
  for (const key of Object.keys(READ_KEYS)) validate(draft, key as ReadKey);
  const { values } = draft;
  return {
    fileType: values.FileType,
    encoding: values.Encoding,
    delimiter: values.Delimiter,
    header: values.Header,
    multiline: values.Multiline,
    escape: values.Escape,
    decimal: values.Decimal,
    dateFormat: values.Dateformat,
    onNullDate: values.SilverDateConversionViolationAction,
    jsonPath: values.JsonPath,
    onCorruptJson: values.JsonCorruptRecordsMode,
    rowTag: values.RowTag,
    columns: values.Columns ?? [],
    ignoreNullKey: values.IgnoreNullKey,
  };
}
