// `skidway search` beside `ugrep -z`, as whole processes. `npm run bench -- search [GB]`
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, globSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, MB } from '../corpora.js';
import * as kit from '../kit.ts';
import { table } from '../report.js';

const gigabytes = Number(process.argv[2] ?? 4);
const HOME = join(CACHE, `search-${gigabytes}`);
const ID = '4f9c2a7e1b3d5f60';
const main = { type: 'file', fileName: 'out/app.log', filePattern: 'out/app-%i.log.gz', sizeTrigger: '50MB' };
const config = {
  sources: { app: { type: 'file', paths: ['in/*.log'] } },
  forwarders: { archive: { sources: ['app'], appenders: { main } } },
};

if (!existsSync(join(HOME, 'out'))) {
  for (let part = 0; part < gigabytes; part++) {
    const command = kit.runCommand(HOME, config, '--once');
    mkdirSync(join(HOME, 'in'), { recursive: true });
    kit.writeLog(join(HOME, `in/${part}.log`), 1024 * MB, kit.logLines('text', part + 1));
    if (part % Math.ceil(gigabytes / 4) === 0)
      appendFileSync(join(HOME, `in/${part}.log`), `request ${ID} failed\n`);
    await kit.timed(command);
    rmSync(join(HOME, 'in'), { recursive: true });
  }
}

/** The median of three, and how many lines it printed. */
function timed(words) {
  const runs = Array.from({ length: 3 }, () => {
    const startMs = performance.now();
    const { stdout } = spawnSync('sh', ['-c', '"$@" | wc -l', 'sh', ...words], { cwd: HOME });
    return { seconds: (performance.now() - startMs) / 1000, lines: Number(stdout) };
  });
  return runs.sort((a, b) => a.seconds - b.seconds)[1];
}

const ours = [
  process.execPath,
  join(import.meta.dirname, '../../dist/skidway.cjs'),
  'search',
  '-c',
  globSync(join(HOME, '*.{yaml,json}'))[0],
];
const files = globSync('out/*', { cwd: HOME });
const rows = [[ID], [ID.slice(2, 14)], ['ERROR'], ['-E', String.raw`\d{3}[a-f]{4}\d{4}`]].map((words) => {
  const [skidway, ugrep] = [
    timed([...ours, ...words]),
    timed(['ugrep', '-z', '-a', '-h', ...words, ...files]),
  ];
  if (skidway.lines !== ugrep.lines)
    throw new Error(`${words.join(' ')}: ${skidway.lines} lines, and ugrep has ${ugrep.lines}`);
  return [
    `\`${words.join(' ')}\``,
    String(ugrep.lines),
    ...[skidway.seconds, ugrep.seconds].map((each) => each.toFixed(2)),
    (ugrep.seconds / skidway.seconds).toFixed(1),
  ];
});
console.log(table(['Pattern', 'Lines', 'Skidway, s', 'ugrep, s', 'Times as fast'], rows));
const indexBytes = globSync(join(HOME, 'out/.*.skidway/index/*')).reduce(
  (sum, path) => sum + statSync(path).size,
  0,
);
console.log(`The indexes are ${((100 * indexBytes) / (gigabytes * 1024 * MB)).toFixed(2)}% of the text.`);
