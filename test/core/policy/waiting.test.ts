import { describe, expect, it } from 'vitest';
import { markOf } from '../../../src/core/events/uploads.js';
import { addMark, emptyRequest, MAX_MARKS, mergeRequests, windowClosesMs } from '../../../src/core/model/request.js';
import { namesToLookUp } from '../../../src/core/policy/inspection.js';
import { recentChangeMs } from '../../../src/core/policy/waiting.js';
import { blobEvent } from '../../standins/events.js';
import { at, decoded, file, objectWith, watch } from '../builders.js';

const a = (clock = '06:00', rest = {}) => file('a.csv', clock, rest);
const mark = (api: string, sequencer: string, clock = '06:00') =>
  markOf(decoded(blobEvent({ container: 'inbox', name: 'a.csv', api, sequencer, time: at(clock) })), 'a.csv');

describe('a file in flight', () => {
  it.each([
    ['is empty', [a('06:00', { size: 0 })], [], '06:10'],
    ['is waited for up to a whole tick', [a('06:00:01', { size: 0 })], [], '06:11'],
    ['was only created', [a()], [mark('CreateFile', '1')], '06:10'],
    ['counts from its last change', [a('06:03')], [mark('SftpWrite', '1')], '06:13'],
    ['has a temporary name', [a('05:00'), file('a.csv.part')], [], '06:10'],
    ['has settled', [a('05:55', { size: 0 })], [], undefined],
    ['is committed beside its temporary name', [a('06:01'), file('a.csv.part')], [], undefined],
    ['is committed', [a()], [mark('SftpCommit', '2')], undefined],
  ])('%s', (_, found, marks, until) => {
    expect([...watch().input('06:05', found, { marks }).waiting]).toEqual(until ? [['a.csv', at(until)]] : []);
  });

  it.each([
    [mark('CreateFile', '1'), mark('FlushWithClose', '2'), 0],
    [mark('FlushWithClose', '2'), mark('CreateFile', '1', '06:01'), 0],
    [mark('FlushWithClose', '2'), mark('CreateFile', '3'), 1],
    [mark('CreateFile', '3'), mark('FlushWithClose', '2', '06:01'), 1],
  ])('goes by sequencer, in one window or across two (%#)', (first, second, waiting) => {
    const { check, input } = watch();
    const request = emptyRequest('window');
    addMark(request, first);
    addMark(request, second);
    expect(input('06:02', [a()], { marks: [...request.marks.values()] }).waiting.size).toBe(waiting);
    check('06:01', [a()], { marks: [first] });
    check('06:02', [a()], { marks: [second] });
    expect(input('06:03', [a()]).waiting.size).toBe(waiting);
  });
});

describe('a window', () => {
  it('closes after the quiet period or the maximum, whichever is first', () => {
    expect(windowClosesMs(objectWith(), at('06:00'), at('06:01'))).toBe(at('06:01:05'));
    expect(windowClosesMs(objectWith(), at('06:00'), at('06:04:58'))).toBe(at('06:05'));
  });

  it.each([
    ['06:00:04', {}, at('06:00')],
    ['06:00:05', {}, undefined],
    ['06:00:04', { manual: {} }, undefined],
    ['06:00:04', { openedMs: at('05:55') }, undefined],
  ])('at %s with %j goes on for a change at %s', (clock, options, changedMs) => {
    expect(recentChangeMs(watch().input(clock, [a()], options))).toBe(changedMs);
  });

  it.each([
    ['incremental', false, ['a.csv']],
    ['incremental', true, undefined],
    ['snapshot', false, undefined],
  ] as const)('in %s mode, joined by a listing (%s), looks up %j', (mode, listing, names) => {
    const { object, state, check } = watch({ mode });
    check('00:01', []);
    const request = mergeRequests(emptyRequest('window'), { ...emptyRequest('tick'), listing });
    addMark(request, mark('PutBlob', '1'));
    expect(namesToLookUp(object, state, request)).toEqual(names);
  });

  it('keeps a bounded number of names, and lists instead', () => {
    const request = emptyRequest('window');
    for (let index = 0; index <= MAX_MARKS; index++) addMark(request, { name: `${index}`, stage: 'whole', timeMs: 0 });
    expect([request.listing, request.marks.size]).toEqual([true, MAX_MARKS]);
  });
});
