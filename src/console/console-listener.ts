// The console's server, with its token and certificate, from its start until a reload takes it away.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createSecureContext, type SecureContextOptions, Server as TlsServer } from 'node:tls';
import type { ConsoleOptions } from '../config/console-options.ts';
import { ConfigFile } from '../config/editing/config-file.ts';
import { scrubberOf } from '../config/editing/secrets.ts';
import type { Config } from '../config/schema.ts';
import { replaceFile, systemDisk, unlessMissing } from '../storage/disk.ts';
import type { Service } from '../service/service.ts';
import type { DraftApi } from './draft-thread.ts';
import type { ErrandApi } from './errand-thread.ts';
import { Errands } from './errands.ts';
import { Gate, type GateOptions } from './gate.ts';
import { listenAt, stopListening } from './listener.ts';
import { Pulse } from './pulse.ts';
import { createServer } from './server.ts';

export interface ConsoleSetting {
  readonly service: Service;
  readonly file: string | undefined;
  readonly reload: () => Promise<string | undefined>;
}

const TOKEN_FILE = 'console-token';

function withToken(options: ConsoleOptions, stateDir: string): GateOptions {
  const path = join(stateDir, TOKEN_FILE);
  let token = options.token ?? unlessMissing(() => readFileSync(path, 'utf8').trim());
  if (!token) {
    token = randomBytes(24).toString('base64url');
    replaceFile(systemDisk, path, Buffer.from(`${token}\n`));
  }
  return { ...options, token };
}

function certificateOf({ tls }: ConsoleOptions, baseDir: string): SecureContextOptions | undefined {
  if (!tls) return undefined;
  try {
    const [cert, key] = [tls.cert, tls.key].map((path) => readFileSync(resolve(baseDir, path)));
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (cause) {
    throw new Error(`console.tls: ${tls.cert} and ${tls.key} are not a certificate and its key`, { cause });
  }
}

export async function openConsole(
  { service, file, reload }: ConsoleSetting,
  first: Config,
): Promise<{ url: string; signInUrl(): string; update(config: Config): void; close(): void }> {
  const options = first.console!;
  const certificate = certificateOf(options, first.baseDir);
  const gate = new Gate(withToken(options, first.stateDir), (ip) =>
    service.logger?.warn({ event: 'console-lock-out' }, `${ip} sent too many wrong tokens, and must wait.`),
  );
  let scrub = scrubberOf(first, gate.options.token);
  const pulse = new Pulse(service);
  const errands = new Errands<ErrandApi>('errand-thread.cjs');
  const drafts = new Errands<DraftApi>('draft-thread.cjs');
  const app = createServer(
    {
      service,
      file: file === undefined ? undefined : new ConfigFile(file),
      reload,
      pulse,
      errands,
      drafts,
      gate,
      scrub: (text) => scrub(text),
    },
    certificate,
  );
  const close = (): void => {
    stopListening(app.server);
    pulse.close();
    errands.close();
    drafts.close();
  };
  let url: string;
  try {
    await app.ready();
    url = `${certificate ? 'https' : 'http'}://${await listenAt(app.server, options.listen, 'console.listen')}/`;
  } catch (error) {
    close();
    throw error;
  }
  const where = options.token === undefined ? ` Its token is in ${join(first.stateDir, TOKEN_FILE)}.` : '';
  service.logger?.info({ event: 'console-listening', url }, `The console is at ${url}${where}`);
  return {
    url,
    // Browsers send no fragment, so no proxy logs it.
    signInUrl: () => `${url}#token=${encodeURIComponent(gate.options.token)}`,
    update(config) {
      const renewed = certificateOf(config.console!, config.baseDir);
      gate.options = withToken(config.console!, config.stateDir);
      if (renewed && app.server instanceof TlsServer) app.server.setSecureContext(renewed);
      scrub = scrubberOf(config, gate.options.token);
    },
    close,
  };
}
