import { parse } from 'node:path';
import type { SinkSettings, SinkTarget } from '../core/model/sinkSettings.js';
import { stableHash } from '../core/util/text.js';

/** A sink's candidate names, the most stable first. None depends on the sink's position in the list. */
interface Naming {
  names: string[];
  family?: string;
}

const digest = (value: unknown) => stableHash(JSON.stringify(value)).toString(16).padStart(8, '0');

/** Uses the path as written instead of the absolute path, because the project folder may move. */
export function namingOf(target: SinkTarget, writtenPath: string | undefined, filters: unknown): Naming {
  const named = (part: string) => `${target.type}-${part}`.toLowerCase();
  const withFallbacks = (name: string, detail: unknown) => [
    name,
    `${name}-${digest(detail)}`,
    `${name}-${digest([detail, filters])}`,
  ];
  if (target.type === 'module') return { names: withFallbacks(named(parse(target.path).name), writtenPath) };
  const { address } = target;
  if (target.type === 'pagerduty') return { names: withFallbacks(named(target.keySecret), address) };
  const to = 'to' in target ? target.to.toSorted() : undefined;
  if ('secret' in address && !to) return { names: withFallbacks(named(address.secret), address) };
  // One host serves many channels, and one mail server many lists. The URL after the host changes when it is rotated.
  const family = named('secret' in address ? address.secret : digest(new URL(address.url).host));
  return { family, names: withFallbacks(`${family}.${digest([address, to])}`, address) };
}

/** Picks the first candidate name that no other sink has. The family is kept only if no other sink shares it. */
export function identityOf(own: Naming, all: readonly Naming[]): Pick<SinkSettings, 'name' | 'family'> | undefined {
  const others = all.filter((each) => each !== own);
  const name = own.names.find((each) => !others.some(({ names }) => names.includes(each)));
  if (name === undefined) return undefined;
  return { name, family: others.some(({ family }) => family === own.family) ? undefined : own.family };
}
