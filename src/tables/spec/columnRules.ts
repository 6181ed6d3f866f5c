import type { ColumnSettings, ColumnType } from '../../core/model/tableSettings.js';
import { isNumeric, isTemporal } from './columnTypes.js';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?$/i;
const TIME = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)?)?$/;

/** For comparing bounds. NaN if the text is no value of the type. */
function valueOf(text: string, type: ColumnType | undefined): number {
  if (isNumeric(type)) return NUMBER.test(text) ? Number(text) : NaN;
  if (type === 'boolean') return /^(true|false)$/i.test(text) ? 0 : NaN;
  if (!isTemporal(type)) return 0;
  const [, day = '', time] = TIME.exec(text) ?? [];
  const isDay = !Number.isNaN(Date.parse(day)) && new Date(day).toISOString().startsWith(day);
  return isDay && !(time && type === 'date') && !Number.isNaN(Date.parse(text.replace(' ', 'T')))
    ? Date.parse(day)
    : NaN;
}

/** Why the column's rules cannot be applied, if so. */
export function ruleProblem({
  type,
  min,
  max,
  allowedValues,
}: Pick<ColumnSettings, 'type' | 'min' | 'max' | 'allowedValues'>): string | undefined {
  const bounds = [min, max].filter((bound) => bound !== undefined);
  if (bounds.length > 0 && !isNumeric(type) && !isTemporal(type))
    return 'Min and Max need a SourceDataType of numbers or dates.';
  if (allowedValues?.length === 0) return 'AllowedValues is empty.';
  const wrong = [...bounds, ...(allowedValues ?? [])].find((text) => Number.isNaN(valueOf(text, type)));
  const example = isNumeric(type) ? '1250.5' : type === 'boolean' ? 'true' : '2026-01-31';
  if (wrong !== undefined)
    return `"${wrong}" is not a ${type ?? ''}. Write it as in ${example}, whatever the files do.`;
  return min !== undefined && max !== undefined && valueOf(min, type) > valueOf(max, type)
    ? 'Min is above Max.'
    : undefined;
}
