// `npm run bench`. Progress goes to stderr and the results, as Markdown, to stdout.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { fluentBit } from './contestants/fluent-bit.js';
import { log4j } from './contestants/log4j.js';
import { skidway } from './contestants/skidway.js';
import { streams } from './contestants/streams.js';
import { CACHE } from './corpora.js';
import { race } from './race.js';
import { report } from './report.js';
import { atRest, latency } from './running.js';
import { workloads } from './workloads.js';

const CONTESTANTS = [skidway, log4j, streams, fluentBit];
const PARTS = [...workloads.map(({ name }) => name), 'latency', 'rest'];

const numberThatIs = (wanted, isValid) => (text) => {
  if (Number(text) > 0 && isValid(Number(text))) return Number(text);
  throw new InvalidArgumentError(`Give ${wanted} above 0.`);
};

program
  .name('npm run bench --')
  .addArgument(new Argument('[parts...]', 'what to measure (default: everything)').choices(PARTS))
  .option('--runs <count>', 'runs of each contestant', numberThatIs('a whole number', Number.isInteger), 3)
  .option(
    '--scale <factor>',
    'size of the corpora, where 1 is 1 GB of text',
    numberThatIs('a number', Number.isFinite),
    1,
  )
  .addOption(new Option('--only <contestants...>', 'who races').choices(CONTESTANTS.map(({ id }) => id)))
  .parse();

const options = program.opts();
const parts = new Set(program.args.length > 0 ? program.args : PARTS);
const chosen = workloads.filter(({ name }) => parts.has(name));

function available(contestant) {
  if (chosen.length === 0 || options.only?.includes(contestant.id) === false) return [];
  const { name, missing } = contestant.prepare();
  if (missing) console.error(`${contestant.id} is left out. To race it: ${missing}`);
  return missing ? [] : [{ ...contestant, name }];
}

function checkAgreement(workload, results) {
  if (new Set(results.flatMap(({ digests }) => digests)).size <= 1) return;
  process.exitCode = 1;
  console.log(`**The outputs of ${workload.name} differ, so its figures do not count.**\n`);
  for (const { contestant, digests } of results)
    console.log(`- ${contestant.name}: ${digests.join(', then ')}`);
  console.log();
}

mkdirSync(CACHE, { recursive: true });
const scratch = mkdtempSync(join(CACHE, 'run-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
process.on('SIGINT', () => process.exit(130));

const contestants = CONTESTANTS.flatMap(available);
const figures = { races: [], latency: undefined, rests: [] };
for (const workload of chosen) {
  const results = await race(workload, contestants, { ...options, scratch });
  checkAgreement(workload, results);
  figures.races.push({ workload, results });
}
if (parts.has('latency')) {
  console.error('Measuring latency...');
  figures.latency = await latency(join(scratch, 'latency'));
}
if (parts.has('rest')) {
  console.error('Measuring the service at rest...');
  figures.rests = await Promise.all([1, 2000].map((files) => atRest(join(scratch, `rest-${files}`), files)));
}
console.log(report(figures, contestants, options));
