// `/healthz`, and the listener that serves it and `/metrics` with no token.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from '../config/console-options.ts';
import { problemsOf } from '../service/problems.ts';
import type { Service } from '../service/service.ts';
import { listenAt, stopListening } from './listener.ts';
import { METRICS_TYPE, metricsOf } from './metrics.ts';

export interface Verdict {
  readonly code: number;
  readonly status: 'ok' | 'failing' | 'unresponsive';
}

const PATIENCE_MS = 5000;

/** It needs no token, so it names nothing. With `onlyLiveness`, a failing component does not count: a restart would not mend it. */
export async function healthOf(service: Service, onlyLiveness: boolean): Promise<Verdict> {
  const status = await Promise.race([
    service.status().catch(() => {}),
    sleep(PATIENCE_MS, undefined, { ref: false }),
  ]);
  if (!status) return { code: 503, status: 'unresponsive' };
  // After a refused reload the old configuration still works.
  const isFailing = problemsOf({ ...status, reloadError: undefined }).length > 0;
  return { code: isFailing && !onlyLiveness ? 503 : 200, status: isFailing ? 'failing' : 'ok' };
}

async function answer(service: Service, target: string): Promise<[code: number, type: string, body: string]> {
  const url = URL.parse(target, 'http://localhost');
  if (url?.pathname === '/metrics') return [200, METRICS_TYPE, await metricsOf(await service.status())];
  if (url?.pathname !== '/healthz') return [404, 'text/plain', 'Only /metrics and /healthz are here.\n'];
  const { code, status } = await healthOf(service, url.searchParams.has('live'));
  return [code, 'application/json', JSON.stringify({ status })];
}

export async function openMetrics(service: Service, address: Address): Promise<{ close(): void }> {
  const server = createServer(({ url = '' }, response) => {
    answer(service, url).then(
      ([code, type, body]) => response.writeHead(code, { 'content-type': type }).end(body),
      () => response.writeHead(503).end(),
    );
  });
  const url = `http://${await listenAt(server, address, 'metrics.listen')}/metrics`;
  service.logger?.info({ event: 'metrics-listening', url }, `Metrics are at ${url}`);
  return { close: () => stopListening(server) };
}
