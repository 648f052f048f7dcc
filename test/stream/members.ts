import { basename } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { systemClock } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { Engine } from '../../src/service/engine.ts';
import { launch } from '../support/command.ts';
import { parsed } from '../support/engine.ts';
import { lines, until } from '../support/workspace.ts';
import { sorted } from './support.ts';

export const GROUP = { group: 'writers', lease: '1s' };
const TAGS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const PARTITIONS = 4;

export const allLines = (to) => sorted(TAGS.map((tag) => lines(tag, 1, to)).join(''));
export const detailsOf = ({ engine }) => engine.status().sources[0].details;
export const sharesOf = (writer) =>
  detailsOf(writer)
    .members.filter(({ state }) => state === 'live')
    .map(({ partitions }) => partitions)
    .sort();

export function send({ space, publish }, from, to) {
  for (const tag of TAGS) space.append(`logs/${tag}.log`, lines(tag, from, to));
  return publish({ partitions: PARTITIONS });
}

/** A member in a process of its own. Its configuration is NAME.yaml. */
export function spawnWriter({ space }, config) {
  const file = `${basename(config.stateDir)}.yaml`;
  space.write(file, stringify(config));
  return launch(space, ['run', '-c', file]);
}

/** A member under `--once` that has joined, and has not begun to forward. */
export async function openRun({ space, writer }, options) {
  const events = [];
  const environment = {
    disk: systemDisk,
    clock: systemClock,
    once: true,
    log: (event) => events.push(event),
  };
  const engine = await Engine.open(await parsed(space, writer(options)), environment, 'start');
  space.cleanUps.push(() => engine.stop('reload'));
  return { engine, events };
}

/** Waits until the group has claimed every message, and each lease matches `more`. */
export function allClaimed({ nats }, more = {}) {
  const last = (stream, subject) => nats.manager.streams.getMessage(stream, { last_by_subj: subject });
  return until(async () => {
    // NATS 2.9.10 crashes on a read of a bucket that is still being created.
    expect((await nats.state('KV_skidway-members-logs')).messages).toBeGreaterThan(0);
    for (let partition = 0; partition < PARTITIONS; partition++) {
      const message = await last('logs', `skidway.logs.${partition}.>`);
      const lease = await last(
        'KV_skidway-claims-logs',
        `$KV.skidway-claims-logs.writers.skidway.logs.${partition}.*`,
      );
      expect(lease.json()).toMatchObject({ claimedTo: message?.seq ?? 0, ...more });
    }
  });
}
