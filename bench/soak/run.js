// `npm run soak`. Progress goes to stderr and the results, as Markdown, to stdout. It needs Linux and GNU tail.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { SCENARIOS } from './scenarios.js';
import { Soak } from './soak.js';

const FAULTS = ['lost', 'repeated', 'torn', 'misordered'];
const MOST_COMPLAINTS_SHOWN = 10;

function count(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

const options = program
  .name('npm run soak --')
  .option('--kills <count>', 'kills in each scenario', count, 1000)
  .addOption(new Option('--scenario <name>', 'only this one').choices(Object.keys(SCENARIOS)))
  .option('--seed <number>', 'chooses the load and the moments of the kills', count, 1)
  .option('--json', 'print a line of JSON for each scenario')
  .parse()
  .opts();

function report({ scenario, seconds, kills, landed, recoveries, files, tail, complaints, ...totals }) {
  const row = (name, counts) =>
    `| ${[name, counts.lines, ...FAULTS.map((key) => counts[key])].join(' | ')} |`;
  return [
    `## ${scenario}: ${kills} kills in ${seconds} s, seed ${options.seed}\n`,
    `| Seen by | Lines | Lost | Repeated | Torn | Out of order |\n|${' --- |'.repeat(6)}`,
    row('the files', files),
    row('`tail -F`', tail),
    `\n- \`tail -F\` said "file truncated" ${totals.truncations} times.`,
    `- ${Math.round(totals.bytes / 1024 ** 2)} MB went through ${totals.rotations} rotations of the sources and ${totals.rolls} rolls.`,
    `- ${landed.write} kills left half a line, ${landed.roll} came between a roll's rename and the next write, and ${landed.compression} left half an archive.`,
    `- ${recoveries} starts lived long enough to log their recovery.`,
    ...complaints.slice(0, MOST_COMPLAINTS_SHOWN).map((complaint) => `- **Unexpected:** ${complaint}`),
    '',
  ].join('\n');
}

function isFlawless({ files, tail, truncations, complaints }) {
  return FAULTS.every((key) => files[key] === 0 && tail[key] === 0) && truncations + complaints.length === 0;
}

let current;
const discard = () => {
  current?.soak.close();
  if (current) rmSync(current.folder, { recursive: true, force: true, maxRetries: 5 });
};
process.on('exit', discard);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

for (const scenario of options.scenario ? [options.scenario] : Object.keys(SCENARIOS)) {
  const folder = mkdtempSync(join(tmpdir(), 'skidway-soak-'));
  const startedAt = performance.now();
  current = { folder, soak: new Soak(folder, SCENARIOS[scenario], options.seed) };
  const counts = await current.soak.run(options.kills, (kills) => {
    if (kills % 100 === 0) console.error(`${scenario}: ${kills} kills`);
  });
  const result = { scenario, seconds: Math.round((performance.now() - startedAt) / 1000), ...counts };
  console.log(options.json ? JSON.stringify(result) : report(result));
  if (isFlawless(result)) {
    discard();
  } else {
    current.soak.close();
    console.error(`The files of this run are kept in ${folder}.`);
    process.exitCode = 1;
  }
  current = undefined;
}
