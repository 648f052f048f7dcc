/** The formats that archives are written in, by the suffix that asks for each. */
export type CompressedFormat = '.gz' | '.zip' | '.zst';

/** Empty for plain text. */
export type Compression = CompressedFormat | '';

export function compressionOf(path: string): Compression {
  return (/\.(gz|zip|zst)$/i.exec(path)?.[0].toLowerCase() ?? '') as Compression;
}
