// Preloaded into a measured process, so that the stand-ins and the harness do not count.
const { readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');

/** On Linux maxRSS starts from the size of the parent, so read the kernel's peak for this program instead. */
const peakKib = () =>
  process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS;

function usage() {
  const { heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  return { liveMb: (heapUsed + external) / 1e6, peakMb: (peakKib() * 1024) / 1e6, cpuSeconds: (user + system) / 1e6 };
}

if (process.env.BENCH_USAGE_FILE) {
  process.on('exit', () => writeFileSync(process.env.BENCH_USAGE_FILE, JSON.stringify(usage())));
} else {
  process.on('message', (collect) => {
    if (collect) globalThis.gc();
    process.send(usage());
  });
}
