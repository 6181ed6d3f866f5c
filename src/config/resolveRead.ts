import type { ReadSettings } from '../core/model/tableSettings.js';
import { Diagnostics } from './diagnostics.js';
import type { ObjectDraft } from './objectDraft.js';
import { READ_KEYS } from './readKeys.js';
import { OFF } from './stepKeys.js';

type ReadKey = keyof typeof READ_KEYS;

function validate(draft: ObjectDraft, key: ReadKey): void {
  const node = draft.layer[key]?.node;
  const found = new Diagnostics();
  if (node) draft.parsed(key, () => READ_KEYS[key].type.parse(node, found));
  for (const { level, line, path, key: inner = '', message } of found.all())
    draft.report(level, key, `${path ?? `${inner}, on line ${line}`}: ${message}`);
}

/** Call this only for an object that loads a table. Invalid values of the read keys are reported here. */
export function resolveRead(draft: ObjectDraft): ReadSettings {
  for (const key of Object.keys(READ_KEYS)) validate(draft, key as ReadKey);
  const { values, layer } = draft;
  return {
    convertScript: values.ConvertScript === OFF ? undefined : values.ConvertScript,
    fileType: values.FileType,
    sheet: values.Sheet,
    memberFilter: values.MemberFilter,
    pathColumns: values.PathColumns,
    encoding: layer.Encoding?.value,
    delimiter: layer.Delimiter?.value,
    header: values.Header,
    headerRows: layer.HeaderRows?.value,
    allowShortRows: layer.AllowShortRows?.value,
    multiline: layer.Multiline?.value,
    quote: values.Quote === 'none' ? '' : values.Quote,
    escape: values.Escape,
    skipRows: values.SkipRows?.regex,
    skipRowsSource: values.SkipRows?.source,
    skipFirstRows: values.SkipFirstRows,
    skipLastRows: values.SkipLastRows,
    nullValues: values.NullValues ?? [],
    trueValues: values.TrueValues,
    falseValues: values.FalseValues,
    decimal: values.Decimal,
    dateFormat: values.Dateformat,
    timeZone: values.TimestampZone ?? layer.TimeZone?.value,
    onNullDate: values.SilverDateConversionViolationAction,
    jsonPath: values.JsonPath,
    onCorruptJson: values.JsonCorruptRecordsMode,
    rowTag: values.RowTag,
    columns: values.Columns ?? [],
    keepsOtherColumns: values.OtherColumns === 'keep' || undefined,
    ignoreNullKey: values.IgnoreNullKey,
    maxBadRows: values.MaxBadRows,
  };
}
