// What `skidway bench` shares with the demo and with the race in bench/, which are plain JavaScript.
export { formatSize, parseSize } from '../../platform/units.ts';
export { logLines, writeLog } from './log-lines.ts';
