// Skidway as a running service: how soon a line comes out, and what it costs while none comes in.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as kit from './kit.ts';
import { configFor } from './contestants/skidway.js';

const LATENCY_SECONDS = 10;
/** V8 collects the garbage of a start and a backlog twice, up to twenty seconds later, and then no more. */
const SETTLE_SECONDS = 30;
const REST_SECONDS = 20;

function setUp(folder) {
  const input = join(folder, 'in');
  mkdirSync(input, { recursive: true });
  return { input, output: join(folder, 'out/app.log'), command: kit.runCommand(folder, configFor(input)) };
}

export function latency(folder) {
  const { input, output, command } = setUp(folder);
  const probe = {
    input: join(input, 'app.log'),
    output,
    seconds: LATENCY_SECONDS,
    nextLine: kit.logLines('text', 1),
  };
  return kit.withService(command, (service) => kit.measureLatency(service, probe));
}

export function atRest(folder, files) {
  const { input, output, command } = setUp(folder);
  const nextLine = kit.logLines('text', 1);
  let bytes = 0;
  for (let index = 0; index < files; index++)
    bytes += kit.writeLog(join(input, `${index}.log`), 4096, nextLine);

  return kit.withService(command, async (service) => {
    await service.until('the backlog', () => statSync(output, { throwIfNoEntry: false })?.size === bytes);
    await sleep(SETTLE_SECONDS * 1000);
    const cpuBefore = kit.cpuSecondsOf(service.pid, 'own');
    await sleep(REST_SECONDS * 1000);
    const cpuPercent = ((kit.cpuSecondsOf(service.pid, 'own') - cpuBefore) / REST_SECONDS) * 100;
    return { files, cpuPercent, residentBytes: kit.procBytes(service.pid, 'status', 'VmRSS') };
  });
}
