import { HOUR_MS } from '../../core/util/time.js';
import { zoneOffsetMs } from '../../core/util/wallClock.js';

// prettier-ignore
const HOURS: Record<string, number> = {
  UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, SAST: 2,
  EST: -5, EDT: -4, MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10,
  HKT: 8, SGT: 8, JST: 9, KST: 9, AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13,
};

/** Names that several countries use, by the standard offset of a zone in which the meaning is clear. */
const LOCAL_HOURS: Record<string, Record<string, number>> = {
  '-6': { CST: -6, CDT: -5 },
  '-4': { AST: -4, ADT: -3 },
  '0': { BST: 1, IST: 1 },
  '2': { IST: 2, IDT: 3 },
  '3': { AST: 3 },
  '5.5': { IST: 5.5 },
  '8': { CST: 8 },
};

export const ZONE_NAME = [...new Set([HOURS, ...Object.values(LOCAL_HOURS)].flatMap(Object.keys))].join('|');

/** The offset in hours of each name that has one meaning for a supplier in this zone. */
export function zoneNameHours(zone: string | undefined, nowMs: number): Record<string, number> {
  if (zone === undefined || zone === 'UTC') return HOURS;
  const year = new Date(nowMs).getUTCFullYear();
  const standardMs = Math.min(...[0, 6].map((month) => zoneOffsetMs(Date.UTC(year, month), zone)));
  return { ...HOURS, ...LOCAL_HOURS[standardMs / HOUR_MS] };
}
