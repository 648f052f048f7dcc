// `npm run bench -- steps [WORD...]` races each parser, step and converter against plain Node, on one thread and in
// memory. Each case gets a process of its own, as a flow in service mostly has V8's caches to itself.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { ARRIVAL_MS, cases } from './cases.js';
import { inputs } from './inputs.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const BUNDLE = here('../../.cache/bench-steps');
const BLOCK_BYTES = 256 * 1024;
const BLOCKS = 16;
const ROUNDS = 5;
const ROUND_MS = 60;
const origin = { source: 'app', host: 'web-1', path: '/var/log/app.log', file: 'app.log' };

/** In shared memory, where the service's threads get them. */
function blocksOf(nextLine) {
  return Array.from({ length: BLOCKS }, () => {
    let text = '';
    while (text.length < BLOCK_BYTES - 4096) text += nextLine();
    return Buffer.from(new SharedArrayBuffer(Buffer.byteLength(text))).fill(text);
  });
}

function plainly(block, print) {
  const lines = block.toString().split('\n');
  let output = '';
  for (let index = 0; index < lines.length - 1; index++) {
    const printed = print(lines[index]);
    if (printed !== undefined) output += `${printed}\n`;
  }
  return Buffer.from(output);
}

function megabytesPerSecond(blocks, work) {
  const start = performance.now();
  let bytes = 0;
  for (let index = 0; performance.now() - start < ROUND_MS; index = (index + 1) % blocks.length) {
    work(blocks[index]);
    bytes += blocks[index].length;
  }
  return bytes / 1024 ** 2 / ((performance.now() - start) / 1000);
}

async function measure({ name, input, steps, layout, plain }) {
  const { stepOptions } = await import(`${BUNDLE}/options.js`);
  const { compileRenderer } = await import(`${BUNDLE}/render-plan.js`);
  const renderer = await compileRenderer({
    steps: steps.map((step) => stepOptions.parse(step)),
    encoding: { layout },
    timeZone: 'UTC',
    forwarder: 'main',
    baseDir: here('.'),
  });
  const scratch = Buffer.from(new SharedArrayBuffer(4 * BLOCK_BYTES));
  const contestants = [
    (bytes) => renderer.render({ origin, bytes }, ARRIVAL_MS, scratch).bytes,
    (bytes) => plainly(bytes, plain),
  ];
  const blocks = blocksOf(inputs[input]());
  if (!blocks.every((block) => contestants[0](block).equals(contestants[1](block)))) {
    throw new Error(`The two sides of "${name}" give different output`);
  }
  const rounds = Array.from({ length: ROUNDS }, () =>
    contestants.map((work) => megabytesPerSecond(blocks, work)),
  );
  return contestants.map((_, side) => rounds.map((round) => round[side]).sort((a, b) => a - b)[ROUNDS >> 1]);
}

async function raceAll(words) {
  const { build } = await import('rolldown');
  await build({
    input: {
      'render-plan': here('../../src/flows/render-plan.ts'),
      options: here('../../src/flows/options.ts'),
    },
    platform: 'node',
    external: /^[^./]/,
    output: { dir: BUNDLE, cleanDir: true },
  });
  console.log('| Case | Skidway, MB/s | Plain Node, MB/s | Ratio |\n| --- | --: | --: | --: |');
  for (const [index, { name }] of cases.entries()) {
    if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
    const [ours, plain] = JSON.parse(execFileSync(process.execPath, [here('run.js'), '--case', index]));
    console.log(`| ${name} | ${ours.toFixed(0)} | ${plain.toFixed(0)} | ${(ours / plain).toFixed(1)} |`);
    if (ours < plain) {
      console.error(`"${name}" is slower than plain Node`);
      process.exitCode = 1;
    }
  }
}

const [first, second] = process.argv.slice(2);
if (first === '--case') console.log(JSON.stringify(await measure(cases[second])));
else await raceAll(process.argv.slice(2));
