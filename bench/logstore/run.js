// `node bench/logstore/run.js [--logs N] [--rounds N] [WORD...]` times `run --once` from a Logstore into files. The
// stand-in for the service runs in this process, on the same cores, and a first untimed run has it pack its answers.
import { createReadStream, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'rolldown';
import * as kit from '../kit.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const BUNDLE = here('../../.cache/bench-logstore');
const SHARDS = 4;
const LOGS_PER_GROUP = 250;
/** Further groups repeat these, which only spares the time to make them. */
const DISTINCT_GROUPS = 200;

const CASES = {
  'whole logs (`%m%n`)': {},
  'five fields': { layout: '%d{ISO8601_PERIOD} %p [%t] %c %X{__source__}%n' },
  'JSON layout': { layout: { format: 'json' } },
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { logs: { type: 'string', default: '1000000' }, rounds: { type: 'string', default: '3' } },
});
const groupCount = Math.ceil(Number(values.logs) / LOGS_PER_GROUP);
const logCount = groupCount * LOGS_PER_GROUP;

await build({
  input: here('../../test/support/sls.ts'),
  platform: 'node',
  external: /^[^./]/,
  output: { dir: BUNDLE },
});
const { encodeGroup, startSls } = await import(`${BUNDLE}/sls.js`);
const cleanUps = [];
const sls = await startSls({ cleanUps }, { shards: SHARDS });

const nextLine = kit.logLines('json', 1);
const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
const nextLog = () => Object.entries(JSON.parse(nextLine())).map(([key, value]) => [key, asText(value)]);
const groups = Array.from({ length: Math.min(groupCount, DISTINCT_GROUPS) }, (_, index) =>
  encodeGroup(Array.from({ length: LOGS_PER_GROUP }, nextLog), {
    time: 1_700_000_000 + index,
    topic: 'web',
    source: `10.0.0.${index}`,
    tags: { __hostname__: `web-${index}`, __path__: '/var/log/app.log' },
  }),
);
for (let index = 0; index < groupCount; index++) sls.put(groups[index % groups.length]);

async function linesIn(path) {
  let count = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }))
    for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1)) count += 1;
  return count;
}

async function forward(appender) {
  const folder = mkdtempSync(join(tmpdir(), 'skidway-bench-'));
  const fileName = join(folder, 'out.log');
  const config = {
    accounts: { cloud: sls.account },
    sources: { app: { type: 'logstore', account: 'cloud', logstore: 'app' } },
    forwarders: {
      archive: { sources: ['app'], appenders: { main: { type: 'file', fileName, ...appender } } },
    },
  };
  try {
    const timing = await kit.timed(kit.runCommand(folder, config, '--once'));
    if ((await linesIn(fileName)) !== logCount)
      throw new Error('The output does not have a line for each log');
    return { ...timing, bytes: statSync(fileName).size };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

await forward({});
console.log(
  `| ${logCount.toLocaleString('en')} logs as | Seconds | Logs a second | MB/s written | CPU seconds | Peak MB |`,
);
console.log('| --- | --: | --: | --: | --: | --: |');
for (const [name, appender] of Object.entries(CASES)) {
  if (positionals.length > 0 && !positionals.some((word) => name.includes(word))) continue;
  const runs = [];
  while (runs.length < Number(values.rounds)) runs.push(await forward(appender));
  const { seconds, cpuSeconds, peakBytes, bytes } = runs.sort((a, b) => a.seconds - b.seconds)[
    runs.length >> 1
  ];
  const rate = (Math.round(logCount / seconds / 1000) * 1000).toLocaleString('en');
  const megabytes = (count) => (count / 1024 ** 2).toFixed(0);
  console.log(
    `| ${[name, seconds.toFixed(2), rate, megabytes(bytes / seconds), cpuSeconds?.toFixed(2), megabytes(peakBytes)].join(' | ')} |`,
  );
}
for (const cleanUp of cleanUps) cleanUp();
