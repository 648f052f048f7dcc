// A stream that Skidway makes has one subject for each partition, so every process learns their number from the stream.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { StreamConfig } from '@nats-io/jetstream';

/** A name for a publisher or a member. It says where it runs, and is one token of a subject or a key. */
export function uniqueName(): string {
  return `${hostname()
    .replaceAll(/[^\w-]/g, '-')
    .slice(0, 40)}-${randomBytes(5).toString('hex')}`;
}

export function partitionSubject(stream: string, partition: number, publisher = '>'): string {
  return `skidway.${stream}.${partition}.${publisher}`;
}

/** Holds the leading parts of what is too large for one message. No partition includes it. */
export function partsSubject(stream: string, publisher = '>'): string {
  return `skidway.${stream}.parts.${publisher}`;
}

export function subjectsFor(stream: string, partitions: number): string[] {
  return [
    ...Array.from({ length: partitions }, (_, at) => partitionSubject(stream, at)),
    partsSubject(stream),
  ];
}

/** How many partitions a stream appender can publish to: none if the stream was made for something else. */
export function partitionCount(config: StreamConfig): number {
  // A mirror has no subjects.
  const { name = '', subjects = [] } = config as Partial<StreamConfig>;
  let count = 0;
  while (subjects.includes(partitionSubject(name, count))) count += 1;
  return subjects.includes(partsSubject(name)) ? count : 0;
}

/** One subject filter for each partition that a source reads. Somebody else's stream is one partition. */
export function partitionFilters(config: StreamConfig): string[] {
  if (partitionCount(config) === 0) return ['>'];
  return config.subjects.filter((subject) => subject !== partsSubject(config.name));
}
