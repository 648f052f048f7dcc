import { isIP } from 'node:net';
import * as z from 'zod';
import { secret } from '../remote/accounts/options/parts.ts';
import { listOf, parsedBy } from '../platform/options.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const SHORTEST_TOKEN = 16;

function parseAddress(text: string): Address {
  const [, bracketed, plain, port] =
    /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new Error(`"${text}" is not an address: write a host and a port, such as 127.0.0.1:7420`);
  return { host: (bracketed ?? plain ?? '127.0.0.1').toLowerCase(), port: Number(port) };
}

function parseHostName(text: string): string {
  const url = URL.parse(text.includes('://') ? text : `https://${text.trim()}`);
  if (!url || url.hostname.includes('*'))
    throw new Error(`"${text}" is not a host name: write one such as logs.example.com`);
  return url.hostname;
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

const token = secret
  .refine(
    (text) => /^[!-~]*$/.test(text) && text.length >= SHORTEST_TOKEN,
    `a token is at least ${SHORTEST_TOKEN} ASCII characters, with no spaces`,
  )
  .meta({ writeOnly: true });

export const consoleOptions = z
  .strictObject({
    listen: parsedBy(parseAddress)
      .prefault('127.0.0.1:7420')
      .describe('`HOST:PORT`. Any address but loopback needs `tls` or `behindTlsProxy`.'),
    token: token
      .optional()
      .describe('Allows everything. Default: one is made, and kept in `console-token` in the state folder.'),
    readOnlyToken: token.optional().describe('For dashboards: it can look, but not change, run or test.'),
    tls: z
      .strictObject({
        cert: z.string().describe('A PEM file with the certificate and its chain.'),
        key: z.string().describe('A PEM file with its private key.'),
      })
      .optional()
      .describe('Serves HTTPS. A reload reads the files again.'),
    behindTlsProxy: z
      .boolean()
      .default(false)
      .describe('States that a proxy provides TLS, and that nothing else can reach `listen`.'),
    hosts: listOf(parsedBy(parseHostName))
      .default([])
      .describe(
        "The names by which browsers reach it, besides addresses, `localhost` and the machine's own.",
      ),
  })
  .superRefine(
    ({ listen, token, readOnlyToken, tls, behindTlsProxy }, context) => {
      const refuse = (option: string, message: string): void =>
        context.addIssue({ code: 'custom', path: [option], message });
      if (!isLoopback(listen.host) && !tls && !behindTlsProxy)
        refuse('listen', 'the token would cross the network in the clear: add tls, or behindTlsProxy: true');
      if (token !== undefined && token === readOnlyToken)
        refuse('readOnlyToken', 'it must differ from token');
    },
    { when: ({ issues }) => issues.length === 0 },
  )
  .describe('The web console and the HTTP API. `{}` is enough to serve them on loopback.');

export const metricsOptions = z
  .strictObject({ listen: parsedBy(parseAddress).describe('`HOST:PORT`, such as `0.0.0.0:9420`.') })
  .describe('Serves only `/metrics` and `/healthz`, with no token, for probes and scrapers.');

export type ConsoleOptions = z.output<typeof consoleOptions>;
