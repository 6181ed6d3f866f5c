// Loaded with `--import`, this makes a process start at the time in LANDFALL_TEST_NOW. Its clock then runs as usual.
const realNow = Date.now;
const shiftMs = Date.parse(process.env.LANDFALL_TEST_NOW) - realNow();

Date.now = () => realNow() + shiftMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
