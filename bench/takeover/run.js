// How long the logs of a writer stand still when it goes, under the default lease. It prints Markdown.
import { setTimeout as sleep } from 'node:timers/promises';
import { command, count, inScratchFolder } from '../stream/harness.js';
import { Scene } from '../stream/scene.js';

const options = command.option('--runs <count>', 'takeovers of each kind', count, 3).parse().opts();
const scene = new Scene();

await inScratchFolder(
  () => scene.close(),
  async (folder) => {
    await scene.start(folder, { ...options, linesPerSecond: 1000 });
    console.log(`| A writer gets | Seconds until new lines of every log are written |\n| --- | --- |`);
    for (const signal of ['SIGKILL', 'SIGSTOP', 'SIGTERM']) {
      const times = [];
      for (let run = 0; run < options.runs; run++) {
        const victim = scene.writers[run % scene.writers.length];
        await sleep(Math.random() * 2000);
        const startedAt = performance.now();
        victim.signal(signal);
        await (signal === 'SIGSTOP' ? sleep(100) : victim.exited);
        await scene.flowing();
        times.push(((performance.now() - startedAt) / 1000).toFixed(1));
        if (signal === 'SIGSTOP') await victim.kill();
        victim.start();
        await scene.balanced();
      }
      console.log(`| ${signal} | ${times.join(', ')} |`);
    }
    const { lost, repeated } = await scene.finish();
    if (lost + repeated > 0) throw new Error(`${lost} lines were lost and ${repeated} repeated`);
  },
);
