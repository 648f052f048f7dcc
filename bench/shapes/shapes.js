// Inputs and configurations that Skidway is not tuned to. `peer` is the same job for Log4j, where it has one.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logLines, writeLog } from '../kit.ts';

const PREFIX = { layout: '%d{ISO8601_PERIOD} [%c] %m%n', stamped: true };
const TRACE = Array.from(
  { length: 12 },
  (_, at) => `\tat com.example.shop.Cart.step${at}(Cart.java:${40 + at})\n`,
).join('');

/** One log, whose lines are `reshape`d from the usual ones. */
const oneLog =
  (reshape = (line) => line) =>
  (folder, bytes) => {
    const [nextLine, path] = [logLines('text', 2), join(folder, 'app.log')];
    writeLog(path, bytes, () => reshape(nextLine()));
    return path;
  };

const output = (name, options) => ({
  type: 'file',
  fileName: `out/${name}.log`,
  filePattern: `out/${name}-%i.log`,
  sizeTrigger: '50MB',
  fileIndex: 'nomax',
  ...options,
});

const numbered = (count, valueOf) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, valueOf(`n${at}`)]));

const oneForwarder = (source, appender) => (input) => ({
  sources: { app: { type: 'file', paths: [join(input, '*')], ...source } },
  forwarders: { bench: { sources: ['app'], appenders: { main: output('app', appender) } } },
});

const prefixed = (name, write, source) => ({
  name,
  write,
  config: oneForwarder(source, { layout: PREFIX.layout }),
  peer: source ? undefined : PREFIX,
});

export const shapes = [
  prefixed('usual lines', oneLog()),
  prefixed(
    '20-byte lines',
    oneLog((line) => `${line.slice(-20, -1).toWellFormed()}\n`),
  ),
  prefixed(
    '64 KB lines',
    oneLog((line) => `${line.trimEnd().padEnd(64 * 1024, line.trimEnd())}\n`),
  ),
  prefixed(
    'all non-ASCII',
    oneLog((line) => line.replaceAll(/[a-z]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 975))),
  ),
  prefixed(
    'CRLF',
    oneLog((line) => line.replace('\n', '\r\n')),
  ),
  prefixed(
    'multiline',
    oneLog((line) => (line.includes('ERROR') ? line + TRACE : line)),
    { multiline: { start: String.raw`^\d{4}-`, wait: '0s' } },
  ),
  prefixed(
    'UTF-16',
    (folder, bytes) => {
      const path = oneLog()(folder, bytes / 2);
      writeFileSync(path, `\ufeff${readFileSync(path, 'utf8')}`, 'utf16le');
    },
    {},
  ),
  prefixed(
    'container log',
    oneLog((line) => `${line.slice(0, 23)}000000Z stdout F ${line}`),
    { format: 'cri' },
  ),
  prefixed('.gz source', (folder, bytes) => execFileSync('gzip', ['-1', oneLog()(folder, bytes)]), {}),
  {
    name: '.zip archives',
    write: oneLog(),
    config: oneForwarder({}, { filePattern: 'out/app-%i.log.zip', sizeTrigger: '5MB', compressionLevel: 5 }),
    peer: { compressionLevel: 5, extension: '.zip', rollSize: '5MB' },
  },
  {
    name: '1 KB rolls',
    scale: 0.05,
    write: oneLog(),
    config: oneForwarder({}, { sizeTrigger: '1KB' }),
    peer: { rollSize: '1KB' },
  },
  {
    name: '200 forwarders',
    write(folder, bytes) {
      const nextLine = logLines('text', 2);
      numbered(200, (name) => writeLog(join(folder, `${name}.log`), bytes / 200, nextLine));
    },
    config: (input) => ({
      sources: numbered(200, (name) => ({ type: 'file', paths: [join(input, `${name}.log`)] })),
      forwarders: numbered(200, (name) => ({ sources: [name], appenders: { main: output(name) } })),
    }),
  },
  {
    name: 'ten appenders',
    write: oneLog(),
    config: (input) => ({
      ...oneForwarder()(input),
      forwarders: { bench: { sources: ['app'], appenders: numbered(10, output) } },
    }),
  },
  {
    name: '`tail --all`, 1,000 archives',
    write: oneLog(),
    config: (input, bytes) =>
      oneForwarder({}, { filePattern: 'out/app-%i.log.gz', sizeTrigger: Math.round(bytes / 1000) })(input),
    timed: ['tail', '--all'],
  },
];
