import type { Stats } from 'node:fs';
import { holdingFile, O_RDONLY } from '../../storage/disk.ts';
import { PLAINLY } from '../../repository/copies.ts';
import type { Generation } from '../../repository/generation.ts';
import { digestOf } from './digest.ts';
import { progressOf } from './copy-writer.ts';
import type { Visit } from './visit.ts';

interface Found {
  readonly generation: Generation;
  readonly home: string;
  readonly stats: Stats;
}

/** Takes over files that another program, or a lost record, left in the repository, if they begin their sources. */
export async function adopt(visit: Visit, found: readonly Found[]): Promise<void> {
  const { repository, transport, signal, context } = visit.session;
  const { disk } = repository;
  const fitting = found.filter(({ generation, stats }) => stats.size <= generation.size);
  if (fitting.length === 0) return;
  const requests = fitting.map(({ generation, stats }) => ({ path: generation.path, to: stats.size }));
  const queue = fitting.values();
  for await (const { digest } of transport.checksums(visit.folder, requests, 'SHA-1', signal)) {
    const { generation, home, stats } = queue.next().value!;
    await holdingFile(disk, disk.open(repository.pathOf(home), O_RDONLY | PLAINLY), async (fd) => {
      if (digest !== (await digestOf(disk, fd, stats.size, 'SHA-1', signal))) return;
      await disk.sync(fd);
      const extent = { length: stats.size, textEnd: stats.size };
      const progress = progressOf(disk, fd, generation, extent, context.clock.now());
      repository.amend([generation], () => ({ ...progress, stored: home }));
    });
  }
}
