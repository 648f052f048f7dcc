// node bench/changelog/soak.js [KILLS]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { soak } from './kills.js';

const kills = Number(process.argv[2] ?? 200);
const folder = mkdtempSync(join(tmpdir(), 'skidway-changelog-'));
const { code, violations, file, agent } = await soak(folder, kills);

console.log('| Appender | Kills | Records | Repeated | Out of order | Items left stale |');
console.log('| --- | --: | --: | --: | --: | --: |');
for (const [name, counts] of Object.entries({ '`file`': file, '`module`, 4 at once': agent }))
  console.log(`| ${[name, kills, ...Object.values(counts)].join(' | ')} |`);

const faults =
  code + violations.length + file.repeated + file.outOfOrder + file.stale + agent.outOfOrder + agent.stale;
if (faults === 0) rmSync(folder, { recursive: true });
else console.error(`It failed. The last run exited with ${code}, and its files are in ${folder}.`);
process.exitCode = Number(faults > 0);
