import { CHECK_NAMES, type CheckSettings } from '../core/model/checkSettings.js';
import type { ObjectDraft } from './objectDraft.js';

export function resolveChecks(draft: ObjectDraft): CheckSettings {
  const { values, layer, own } = draft;
  for (const key of ['MinRows', 'MarkerRowCount'] as const)
    if (!values.LoadTable) draft.warnIfSet(key, 'without LoadTable: true');
  if (own.layer.MarkerRowCount && (!values.CompletionMarker || values.PullMode === 'incremental'))
    draft.error(
      'MarkerRowCount',
      'It is read from the CompletionMarker of a snapshot. Set CompletionMarker, and PullMode: snapshot.',
    );
  // A user who has said what to do with a date that does not fit has no use for a quarantine.
  const switches = { ...(layer.SilverDateConversionViolationAction && { Dates: false }), ...values.Checks };
  return {
    off: CHECK_NAMES.filter((name) => switches[name] === false),
    quarantinesOdd: switches.Profile === 'quarantine' || undefined,
    allowEmpty: values.AllowEmpty,
    minRows: values.MinRows,
    markerRowCount: values.MarkerRowCount?.regex,
  };
}
