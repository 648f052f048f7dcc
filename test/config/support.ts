import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { builtFile } from '../../src/platform/built.ts';
import { UsageError } from '../../src/platform/errors.ts';

/** A folder that holds `files` until the test ends. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'skidway-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function load(yaml, files = {}) {
  return loadConfig(join(folderWith({ 'skidway.yaml': yaml, ...files }), 'skidway.yaml'));
}

/** Each problem as `LINE:COLUMN: MESSAGE`. */
export async function problemsIn(yaml, files = {}) {
  const error = await load(yaml, files).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return [...error.message.matchAll(/skidway\.yaml:(\d.*)/g)].map((match) => match[1]);
}

/** A valid configuration whose only appender has more `lines`, the first of them at line 10, column 9. */
export function withAppender(...lines) {
  return `sources:
  app: { type: file, paths: [app.log] }
forwarders:
  f:
    sources: [app]
    appenders:
      a:
        type: file
        fileName: out/app.log
${lines.map((line) => `        ${line}\n`).join('')}`;
}

export async function appenderIn(yaml, files = {}) {
  return (await load(yaml, files)).forwarders.f.appenders.a;
}

/** Runs the real command. */
export function skidway(args, env = {}) {
  return promisify(execFile)(process.execPath, [builtFile('skidway.cjs'), ...args], {
    env: { ...process.env, ...env },
  });
}
