import { readKeyFile } from '../accounts/key-file.ts';

/** A key or certificate that an account names, less the spaces and line ends that pasting adds. */
export function readPem(path: string | undefined, baseDir: string): string | undefined {
  const lines = readKeyFile(path, baseDir)
    ?.toString()
    .trim()
    .split(/\r\n?|\n/);
  return lines?.map((line) => line.trim()).join('\n');
}
