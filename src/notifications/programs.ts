// What `check` can tell of a program without running it.
import { delimiter, resolve } from 'node:path';
import { statOf } from '../storage/disk.ts';
import type { NotificationOptions } from './options.ts';

export function programProblem(program: string, baseDir: string): string | undefined {
  const folders = program.includes('/') ? [''] : (process.env['PATH'] ?? '').split(delimiter);
  const canRun = folders.some((folder) => {
    const stats = statOf(resolve(baseDir, folder, program));
    return stats?.isFile() && (stats.mode & 0o111) !== 0;
  });
  if (canRun) return undefined;
  return /^cmd(?:\.exe)?$/i.test(program)
    ? `${program} is Windows' shell. Write sh -c 'COMMAND' in place of ${program} /c COMMAND`
    : `${program} is missing or not executable. A program in ${baseDir} needs ./ before its name`;
}

export function scriptWarnings(options: NotificationOptions | undefined, baseDir: string): string[] {
  return (options?.rules ?? [])
    .flatMap(({ tasks }) => tasks)
    .flatMap((task) => (task.type === 'script' && programProblem(task.command[0]!, baseDir)) || [])
    .map((problem) => `A script alert cannot be sent: ${problem}.`);
}
