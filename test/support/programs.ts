// System programs for tests. Nothing is ever installed: a missing program is unpacked into .cache/.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestContext } from 'vitest';

const CACHE = fileURLToPath(new URL('../../.cache/programs', import.meta.url));
const PACKAGES: Record<string, string> = {
  tail: 'coreutils',
  ps: 'procps',
  setpriv: 'util-linux',
  sshd: 'openssh-server',
  ssh: 'openssh-client',
  'ssh-keygen': 'openssh-client',
  'ssh-keyscan': 'openssh-client',
};

function findIn(folders: string[], name: string) {
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

function run(cwd: string, program: string, ...args: string[]) {
  const env = { ...process.env, LC_ALL: 'C' };
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: 50_000 });
}

/** Unpacks a Debian package and those it needs that the machine lacks, beside a script that runs the program. */
function unpack(name: string, debianPackage: string, home: string) {
  mkdirSync(CACHE, { recursive: true });
  const staging = mkdtempSync(`${home}-`);
  try {
    const plan = run(staging, 'apt-get', 'install', '--simulate', '--no-install-recommends', debianPackage);
    const missing = [...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1]);
    run(staging, 'apt-get', 'download', ...new Set([debianPackage, ...missing]));
    for (const archive of readdirSync(staging)) run(staging, 'dpkg-deb', '--extract', archive, 'root');

    const files = readdirSync(join(staging, 'root'), { recursive: true, encoding: 'utf8' });
    const program = files.find((file) => file.endsWith(`bin/${name}`));
    if (!program) throw new Error(`the package ${debianPackage} does not hold ${name}`);
    const libraries = files.filter((file) => /^(usr\/)?lib(\/[^/]+-linux-[^/]+)?$/.test(file));
    const script = [
      '#!/bin/sh',
      'root="$(dirname "$0")/root"',
      `LD_LIBRARY_PATH="${libraries.map((folder) => `$root/${folder}`).join(':')}" exec "$root/${program}" "$@"`,
    ];
    writeFileSync(join(staging, name), `${script.join('\n')}\n`, { mode: 0o755 });
    renameSync(staging, home);
  } catch (error) {
    // Test files run side by side, and another may have finished first.
    if (!existsSync(home)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/**
 * The path of a system program. If it cannot be had, the test is skipped, or fails under CI.
 *
 *     test('follows logrotate', (context) => {
 *       const logrotate = requireProgram(context, 'logrotate');
 */
export function requireProgram(context: Pick<TestContext, 'skip'>, name: string): string {
  const home = join(CACHE, name);
  const found = findIn([...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', home], name);
  if (found) return found;

  const debianPackage = PACKAGES[name] ?? name;
  try {
    unpack(name, debianPackage, home);
    return join(home, name);
  } catch (cause) {
    const message = `${name} is missing: sudo apt-get install ${debianPackage}`;
    if (process.env.CI) throw new Error(message, { cause });
    return context.skip(message);
  }
}
