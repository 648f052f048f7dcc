// What the benchmarks here share with `skidway bench`.
export { LINES_PER_SECOND, measureLatency } from '../src/cli/bench/latency.ts';
export { logLines, writeLog } from '../src/cli/bench/log-lines.ts';
export { cpuSecondsOf, procBytes, timed } from '../src/cli/bench/process-usage.ts';
export { runCommand, withService } from '../src/cli/bench/service.ts';
export { parseSize } from '../src/platform/units.ts';
