import { statSync } from 'node:fs';
import { NOTICE_KINDS } from '../core/ledger/facts.js';
import { isGroup, type ObjectOrGroup } from '../core/model/settings.js';
import { addressProblem, type SinkAddress, type SinkSettings, type SinkTarget } from '../core/model/sinkSettings.js';
import { isLoopback } from '../core/util/hosts.js';
import { HOUR_MS, SECOND_MS } from '../core/util/time.js';
import type { Diagnostics } from './diagnostics.js';
import { globs, passesGlobs, unmatched } from './globs.js';
import { mapping, strictMapping, type Values } from './section.js';
import { identityOf, namingOf } from './sinkNames.js';
import { plainValue } from './tree.js';
import {
  entriesOf,
  InvalidValueError,
  listOf,
  localPath,
  number,
  oneOf,
  quote,
  refined,
  scalar,
  secretName,
  text,
  type Settings,
  type ValueType,
} from './valueTypes.js';

const PAGERDUTY = 'https://events.pagerduty.com/v2/enqueue';
const GRAPH = 'https://graph.microsoft.com';
const MAX_SINKS = 100;

const url: ValueType<string> = { ...text, name: 'address', confidential: true };

const sinkName = scalar('name', (value) => {
  if (/^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,199}$/u.test(value)) return value.toLowerCase();
  throw new InvalidValueError('A name can have up to 200 letters, digits, spaces, dots, hyphens and underscores.');
});

const mailboxes = scalar('mail address', (value) => {
  const each = value.match(/(?:"[^"]*"|[^,;])+/g)?.map((part) => part.trim()) ?? [];
  const isMailbox = (part: string) => /^(?:[^<>\r\n]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@]+@[^\s<>@]+)$/.test(part);
  if (each.length > 0 && each.every(isMailbox)) return each;
  throw new InvalidValueError('Write a mail address as ops@example.com or Ops <ops@example.com>.');
});

const ADDRESS_KEYS = {
  Url: { type: url, meaning: 'The address. It is never shown.' },
  Secret: { type: secretName, insteadOf: 'Url', meaning: 'The secret that holds the address, instead of `Url`.' },
} satisfies Settings;

const KEYS = {
  Type: {
    type: oneOf('webhook', 'slack', 'teams', 'pagerduty', 'alertmanager', 'email', 'graph', 'module'),
    otherwise: 'required',
    meaning: 'The kind of sink.',
  },
  Name: {
    type: sinkName,
    otherwise: 'derived',
    meaning: 'A stable name. The ledgers track what was sent under it, even if other settings change.',
  },
  ...ADDRESS_KEYS,
  KeySecret: {
    type: secretName,
    meaning: 'The secret that holds the signing key (`webhook`), routing key (`pagerduty`) or token (`alertmanager`).',
  },
  From: { type: mailboxes, meaning: '`email` and `graph`: the sender.' },
  To: { type: listOf(mailboxes), meaning: '`email` and `graph`: the recipients.' },
  Path: { type: localPath, meaning: '`module`: the file whose default export takes a report.' },
  MinSeverity: {
    type: oneOf('info', 'warning', 'critical'),
    default: 'info',
    meaning: 'Reports of lower severity are not sent.',
  },
  Kinds: {
    type: listOf(oneOf(...NOTICE_KINDS)),
    otherwise: 'all reports',
    meaning:
      'Only these kinds are sent. `group_ready` is sent only if it is named. `pull_failed` and `load_failed` include `bronze_unreachable`.',
  },
  Objects: {
    type: globs,
    otherwise: 'all',
    meaning: 'Matched against `object` and `connection/object`. `!` excludes.',
  },
  Connections: { type: globs, otherwise: 'all', meaning: "Matched against the connection's name. `!` excludes." },
  RepeatHours: {
    type: number({ min: 0.0001, max: 8760, off: true }),
    default: 'off',
    meaning: 'Resends a report at this interval while it is open.',
  },
  TimeoutSeconds: {
    type: number({ min: 0.05, max: 600 }),
    default: '10',
    meaning: 'The timeout for one attempt to send.',
  },
} satisfies Settings;

/** The keys that only some sink types accept. */
const ALLOWED_FOR_TYPE: Partial<Record<keyof typeof KEYS, (type: SinkTarget['type']) => boolean>> = {
  Url: (type) => type !== 'module',
  Secret: (type) => type !== 'module' && type !== 'graph',
  KeySecret: (type) => ['webhook', 'pagerduty', 'alertmanager'].includes(type),
  From: (type) => type === 'email' || type === 'graph',
  To: (type) => type === 'email' || type === 'graph',
  Path: (type) => type === 'module',
};

function addressOf({ Url, Secret: secret }: Values<typeof ADDRESS_KEYS>, scheme: 'http' | 'smtp'): SinkAddress {
  if (secret !== undefined && Url === undefined) return { secret };
  if (secret !== undefined || Url === undefined)
    throw new InvalidValueError('Set the address as either Url or Secret.');
  const problem = addressProblem(Url, scheme);
  if (problem) throw new InvalidValueError(`Url ${problem}.`);
  return { url: Url };
}

/** The identity's token for Graph must reach no other host. */
function graphAddress(url = GRAPH): { url: string } {
  const { origin, hostname } = URL.canParse(url) ? new URL(url) : { origin: '', hostname: '' };
  if (origin === GRAPH || (isLoopback(hostname) && !addressProblem(url, 'http'))) return { url };
  throw new InvalidValueError(`Leave Url out. It can only be ${GRAPH}, or a loopback address for a test.`);
}

function targetOf(type: SinkTarget['type'], values: Values<typeof KEYS>): SinkTarget {
  const { KeySecret: keySecret, From: [from, ...senders] = [], To: to = [], Path: path } = values;
  switch (type) {
    case 'module':
      if (path === undefined) throw new InvalidValueError('Set Path to the file whose default export takes a report.');
      if (!statSync(path, { throwIfNoEntry: false })?.isFile())
        throw new InvalidValueError(`There is no file ${path}.`);
      return { type, path };
    case 'email':
    case 'graph':
      if (from === undefined || senders.length > 0 || to.length === 0)
        throw new InvalidValueError('Set To and exactly one From.');
      if (type === 'graph') return { type, address: graphAddress(values.Url), from, to: to.flat() };
      return { type, address: addressOf(values, 'smtp'), from, to: to.flat() };
    case 'pagerduty':
      if (keySecret === undefined)
        throw new InvalidValueError('Set KeySecret to the secret that holds the routing key.');
      return {
        type,
        keySecret,
        address: (values.Url ?? values.Secret) ? addressOf(values, 'http') : { url: PAGERDUTY },
      };
    case 'slack':
    case 'teams':
      return { type, address: addressOf(values, 'http') };
    default:
      return { type, keySecret, address: addressOf(values, 'http') };
  }
}

const NAMES_OF = {
  Objects: ({ name, id }: ObjectOrGroup) => [name, id],
  Connections: ({ connection }: ObjectOrGroup) => [connection],
};

const sink = strictMapping(KEYS, (values, layer, node) => {
  const { Type: type, Objects = [], Connections = [], Kinds, MinSeverity: minSeverity } = values;
  if (type === undefined) throw new InvalidValueError(`Set Type to one of: ${KEYS.Type.type.name}.`);
  const unsupported = Object.entries(ALLOWED_FOR_TYPE).find(([key, isAllowed]) => key in layer && !isAllowed(type));
  if (unsupported) throw new InvalidValueError(`A sink of type ${type} does not accept ${unsupported[0]}.`);
  if (Kinds?.length === 0)
    throw new InvalidValueError('Kinds is empty, so nothing would be sent. Remove it for all kinds.');
  if (type === 'pagerduty' && Kinds?.includes('group_ready'))
    throw new InvalidValueError('group_ready would open an incident that never resolves. Send it to another sink.');
  const target = targetOf(type, values);
  const passes = (object: ObjectOrGroup) =>
    passesGlobs(Objects, NAMES_OF.Objects(object)) && passesGlobs(Connections, NAMES_OF.Connections(object));
  const filters = [
    minSeverity,
    ...[Objects, Connections].map((list) => list.map((glob) => glob.text).sort()),
    ...(Kinds?.toSorted() ?? []),
  ];
  const writtenPath = layer.Path && String(plainValue(layer.Path.node));
  const settings = {
    target,
    minSeverity,
    kinds: Kinds?.some((kind) => /^(pull|load)_failed$/.test(kind)) ? [...Kinds, 'bronze_unreachable' as const] : Kinds,
    covers: (object: ObjectOrGroup) => passes(object) || (isGroup(object) && object.members.some(passes)),
    repeatMs: values.RepeatHours * HOUR_MS,
    timeoutMs: Math.round(values.TimeoutSeconds * SECOND_MS),
  };
  const naming = values.Name === undefined ? namingOf(target, writtenPath, filters) : { names: [values.Name] };
  return { settings, naming, filters: layer, at: node.at };
});

export const alerts = refined(entriesOf('Alerts', sink, MAX_SINKS), (drafts, diagnostics) => {
  const all = drafts.map(({ naming }) => naming);
  return drafts.flatMap(({ settings, naming, filters, at }) => {
    const identity = identityOf(naming, all);
    if (!identity) diagnostics.error(at, 'Name', 'Two sinks cannot be told apart. Give each its own Name.');
    else if (identity.name !== naming.names[0]) {
      const advice =
        'Another sink is very similar to this one. Give each a Name, so that an edit does not make it a new sink.';
      diagnostics.add('advice', at, 'Name', advice);
    }
    return identity ? [{ settings: { ...settings, ...identity }, filters }] : [];
  });
});

export const heartbeat = mapping(ADDRESS_KEYS, (values) => ({ address: addressOf(values, 'http') }));

/** Returns the sinks' settings. Warns about a glob that matches nothing, because a typo there would silence a sink. */
export function resolveSinks(
  declared: ReturnType<typeof alerts.parse>,
  objects: readonly ObjectOrGroup[],
  diagnostics: Diagnostics,
): SinkSettings[] {
  for (const { filters } of declared) {
    for (const key of ['Objects', 'Connections'] as const) {
      const given = filters[key];
      if (!given?.value) continue;
      for (const glob of unmatched(given.value, objects, NAMES_OF[key])) {
        const message = `${quote(glob.text)} matches nothing. Check its spelling. For several globs, use a list, as in [a_*, b].`;
        diagnostics.add('warning', given.at, key, message);
      }
    }
  }
  return declared.map(({ settings }) => settings);
}
