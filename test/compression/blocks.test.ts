import { execFileSync } from 'node:child_process';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { logLines } from '../../src/cli/bench/log-lines.ts';
import { readBlockTable } from '../../src/compression/block-table.ts';
import { CODECS } from '../../src/compression/codecs.ts';
import { unpack } from '../../src/compression/unpack.ts';
import { requireProgram } from '../support/programs.ts';
import { Workspace } from '../support/workspace.ts';
import { compressed } from './support.ts';

const MB = 1024 ** 2;
const LOG = Buffer.from(Array.from({ length: 30_000 }, logLines('text', 1)).join(''));
const readerOf = (bytes) => async (at, length) => bytes.subarray(at, at + length);
const tableOf = (archive, format) => readBlockTable(readerOf(archive), archive.length, format);

describe.for([
  ['.gz', 'gzip', '-dc'],
  ['.zip', 'unzip', '-p'],
  ['.zst', 'zstd', '-dc'],
])('a %s archive', ([format, program, flag]) => {
  test.for([
    ['a log', LOG],
    ['nothing', Buffer.alloc(0)],
    ['exactly two blocks', Buffer.from(`${'x'.repeat(1023)}\n`.repeat(2048))],
    ['a line longer than a block', Buffer.from(`a\n${'x'.repeat(3 * MB)}\nb`)],
  ])(`of %s is read whole by ${program} and by us`, async ([, text], context) => {
    const space = new Workspace();
    const archive = await compressed(text, format);
    space.write(`app.log${format}`, archive);
    const run = (option) =>
      execFileSync(requireProgram(context, program), [option, space.path(`app.log${format}`)], {
        maxBuffer: 64 * MB,
        stdio: 'pipe',
      });
    run('-t');
    expect(run(flag).equals(text)).toBe(true);
    expect(Buffer.concat(await Array.fromAsync(unpack(readerOf(archive), format))).equals(text)).toBe(true);
  });

  test('lists blocks of whole lines, each of which can be read alone', async () => {
    const archive = await compressed(LOG, format);
    const blocks = await tableOf(archive, format);
    expect(blocks).toHaveLength(Math.ceil(LOG.length / MB));
    for (const { storedOffset, storedLength, textOffset, textLength, crcBefore, crc } of blocks) {
      const text = CODECS[format].decompress(
        archive.subarray(storedOffset, storedOffset + storedLength),
        textLength,
      );
      expect(text.equals(LOG.subarray(textOffset, textOffset + textLength))).toBe(true);
      expect([text.at(-1), crc32(text, crcBefore)]).toEqual([10, crc]);
    }
    expect(blocks.at(-1).crc).toBe(crc32(LOG));
  });

  test('has no table that would mislead: with a line cut in two, joined to another, or damaged', async () => {
    const archive = await compressed(LOG, format);
    const damaged = Buffer.from(archive);
    damaged[damaged.indexOf('SKWBLK01') + 30] ^= 1;
    const others = [
      await compressed(Buffer.alloc(3 * MB, 'x'), format),
      Buffer.concat([archive, archive]),
      damaged,
    ];
    for (const other of others) expect(await tableOf(other, format)).toBeUndefined();
  });
});
