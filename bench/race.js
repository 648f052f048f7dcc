import { mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from './kit.ts';
import { corpus, MB } from './corpora.js';
import { digestOf } from './digest.js';
import { freshMemory, warm } from './page-cache.js';

/** The prefix workload writes the most: about a quarter more than it reads. */
const MAX_GROWTH = 1.3;

async function runOnce(contestant, workload, input, folder) {
  mkdirSync(join(folder, 'out'), { recursive: true });
  const command = contestant.command(workload, input, folder);
  warm(input.files);
  const memory = freshMemory(folder, Math.ceil(input.bytes * MAX_GROWTH));
  const startMs = Date.now();
  const timing = await timed(command, { onSample: (pid) => memory.keepUp(pid) }).finally(memory.close);
  const lastWriteMs = contestant.timedToLastWrite && statSync(join(folder, 'out/app.log')).mtimeMs;
  const seconds = lastWriteMs ? (lastWriteMs - startMs) / 1000 : timing.seconds;
  return { ...timing, mbPerSecond: input.bytes / MB / seconds };
}

/** Runs the contestants in turn, `runs` times, and returns the median run of each with a digest of every output. */
export async function race(workload, contestants, { runs, scale, scratch }) {
  const input = corpus(workload.corpus, scale);
  const entries = contestants
    .filter((contestant) => !contestant.skips?.(workload))
    .map((contestant) => ({ contestant, timings: [], digests: new Set() }));

  for (let round = 0; round < runs; round++) {
    // Each round starts with another contestant, so that none always follows the same one.
    const first = round % entries.length;
    for (const { contestant, timings, digests } of [...entries.slice(first), ...entries.slice(0, first)]) {
      const folder = join(scratch, contestant.id);
      const timing = await runOnce(contestant, workload, input, folder);
      timings.push(timing);
      digests.add(await digestOf(join(folder, 'out'), workload));
      rmSync(folder, { recursive: true });
      console.error(
        `${workload.name}, run ${round + 1}: ${contestant.name} ${timing.mbPerSecond.toFixed(0)} MB/s`,
      );
    }
  }

  return entries.map(({ contestant, timings, digests }) => {
    const median = timings.sort((a, b) => a.mbPerSecond - b.mbPerSecond)[Math.floor((runs - 1) / 2)];
    return { contestant, digests: [...digests], ...median };
  });
}
