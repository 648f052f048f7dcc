// The bytes around an archive's compressed blocks. Zip libraries compress on one thread, so zip is framed here too.
import type { CompressedFormat } from './suffix.ts';

export interface Member {
  readonly crc: number;
  readonly length: number;
  readonly name: string;
  readonly modified: Date;
  readonly compressedLength: number;
  /** The table of blocks, or no bytes. */
  readonly table: Buffer;
}

export interface Container {
  /** Its length depends only on the name and the lengths of the text and the table, so it can be written last. */
  header(member: Member): Buffer;
  trailer(member: Member): Buffer;
}

type Field = readonly [bytes: 1 | 2 | 4 | 8, value: number] | Buffer;

function pack(...fields: Field[]): Buffer {
  return Buffer.concat(
    fields.map((field) => {
      if (Buffer.isBuffer(field)) return field;
      const wide = Buffer.alloc(8);
      wide.writeBigUInt64LE(BigInt(field[1]));
      return wide.subarray(0, field[0]);
    }),
  );
}

const DEFLATE = 8;
const UNIX = 3;
const HAS_EXTRA = 4;

/** Gzip and zip lay an extra field out alike: an id, here "Sk", and a length. */
function extraField(table: Buffer): Buffer {
  return table.length > 0 ? pack([2, 0x6b53], [2, table.length], table) : table;
}

/** RFC 1952, with no name, since renumbering would leave it stale. */
const gzip: Container = {
  header: ({ modified, table }) =>
    pack(
      [2, 0x8b1f],
      [1, DEFLATE],
      [1, table.length > 0 ? HAS_EXTRA : 0],
      [4, Math.max(Math.floor(+modified / 1000), 0)],
      [1, 0],
      [1, UNIX],
      table.length > 0 ? pack([2, extraField(table).length], extraField(table)) : table,
    ),
  trailer: ({ crc, length }) => pack([4, crc], [4, length]),
};

/** Below 4 GB by more than deflate can ever add. */
const ZIP64_FROM = 0xf000_0000;
const IN_ZIP64 = 0xffff_ffff;
const UTF8_NAMES = 0x800;
const REGULAR_FILE_0640 = 0o100640 * 0x1_0000;

/** The fields that the local header and the central directory share, and the name and extra field that end both. */
function zipEntry(
  { name, modified, crc, length, compressedLength }: Member,
  ownExtra = pack(),
): {
  fields: Buffer;
  tail: Buffer;
} {
  const isLarge = length >= ZIP64_FROM;
  const nameBytes = Buffer.from(name);
  const extra = isLarge ? pack([2, 1], [2, 16], [8, length], [8, compressedLength], ownExtra) : ownExtra;
  const time = (modified.getHours() << 11) | (modified.getMinutes() << 5) | (modified.getSeconds() >> 1);
  const date =
    (Math.max(modified.getFullYear() - 1980, 0) << 9) | ((modified.getMonth() + 1) << 5) | modified.getDate();
  const sizes = isLarge ? pack([4, IN_ZIP64], [4, IN_ZIP64]) : pack([4, compressedLength], [4, length]);
  const version = isLarge ? 45 : 20;
  return {
    fields: pack(
      [2, version],
      [2, UTF8_NAMES],
      [2, DEFLATE],
      [2, time],
      [2, date],
      [4, crc],
      sizes,
      [2, nameBytes.length],
      [2, extra.length],
    ),
    tail: pack(nameBytes, extra),
  };
}

/** PKWARE's APPNOTE, with one entry. */
const zip: Container = {
  header(member) {
    const { fields, tail } = zipEntry(member);
    return pack([4, 0x0403_4b50], fields, tail);
  },
  trailer(member) {
    const { fields, tail } = zipEntry(member, extraField(member.table));
    const directory = pack(
      [4, 0x0201_4b50],
      [1, 45],
      [1, UNIX],
      fields,
      Buffer.alloc(6),
      [4, REGULAR_FILE_0640],
      [4, 0],
      tail,
    );
    const at = zip.header(member).length + member.compressedLength;
    const end = (offset: number): Buffer =>
      pack([4, 0x0605_4b50], [4, 0], [2, 1], [2, 1], [4, directory.length], [4, offset], [2, 0]);
    if (member.length < ZIP64_FROM) return pack(directory, end(at));
    const end64 = pack(
      [4, 0x0606_4b50],
      [8, 44],
      [2, 45],
      [2, 45],
      [8, 0],
      [8, 1],
      [8, 1],
      [8, directory.length],
      [8, at],
    );
    const locator = pack([4, 0x0706_4b50], [4, 0], [8, at + directory.length], [4, 1]);
    return pack(directory, end64, locator, end(IN_ZIP64));
  },
};

/** RFC 8878. The table is a skippable frame, and comes last so that the file starts with zstd's own magic number. */
const zstd: Container = {
  header: () => pack(),
  trailer: ({ table }) => (table.length > 0 ? pack([4, 0x184d_2a5b], [4, table.length], table) : table),
};

export const CONTAINERS: Record<CompressedFormat, Container> = { '.gz': gzip, '.zip': zip, '.zst': zstd };

export const ZIP_HEADER_BYTES = 30;

/** Where the first entry's data starts, given the start of a zip file, and whether it is deflated or stored. */
export function firstZipEntry(header: Buffer): { start: number; storedLength: number | undefined } {
  if (header.length < ZIP_HEADER_BYTES || header.readUInt32LE(0) !== 0x0403_4b50)
    throw new Error('it is not a zip file');
  return {
    start: ZIP_HEADER_BYTES + header.readUInt16LE(26) + header.readUInt16LE(28),
    storedLength: header.readUInt16LE(8) === DEFLATE ? undefined : header.readUInt32LE(18),
  };
}

const END_RECORD_BYTES = 22;
/** The record that ends a zip file, and the longest comment that can follow it. */
export const ZIP_END_BYTES = END_RECORD_BYTES + 0xffff;

export function hasZipEnd(end: Buffer): boolean {
  return end.length >= END_RECORD_BYTES && end.lastIndexOf(pack([4, 0x0605_4b50]), -END_RECORD_BYTES) !== -1;
}
