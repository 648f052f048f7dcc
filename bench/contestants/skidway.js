import { join } from 'node:path';
import { runCommand } from '../kit.ts';
import { ROLL_SIZE, stepsOf } from '../workloads.js';

/** One forwarder from the `*.log` files in `input` to `out/app.log`, with default durability. */
export function configFor(input, appender = {}, flows = {}) {
  const main = { type: 'file', fileName: 'out/app.log', ...appender };
  return {
    sources: { app: { type: 'file', paths: [join(input, '*.log')] } },
    flows,
    forwarders: { bench: { sources: ['app'], appenders: { main } } },
  };
}

export const skidway = {
  id: 'skidway',
  prepare: () => ({ name: 'Skidway' }),
  command(workload, input, folder) {
    const { layout, compressionLevel } = workload;
    const steps = stepsOf(workload);
    const appender = {
      flow: steps.length > 0 ? 'work' : undefined,
      layout,
      filePattern: compressionLevel ? 'out/app-%i.log.gz' : 'out/app-%i.log',
      compressionLevel,
      sizeTrigger: ROLL_SIZE,
      fileIndex: 'nomax',
    };
    const config = configFor(input.folder, appender, steps.length > 0 ? { work: steps } : {});
    return runCommand(folder, config, '--once', '--quiet');
  },
};
