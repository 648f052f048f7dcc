// What `skidway bench` shares with the demo and with the race in bench/, which are plain JavaScript.
export { parseSize } from '../../platform/units.ts';
export { LINES_PER_SECOND, measureLatency } from './latency.ts';
export { logLines, writeLog } from './log-lines.ts';
export { cpuSecondsOf, procBytes, timed } from './process-usage.ts';
export { runCommand, withService } from './service.ts';
