import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

function section(name, entries) {
  const lines = Object.entries(entries).map(([key, value]) => `    ${key} ${value}\n`);
  return `[${name}]\n${lines.join('')}`;
}

function templateFor({ stamped, parse, json }) {
  if (parse) return '{level} {logger} [{thread}] {ts} {message}';
  if (json) return '{ts} {level} [{thread}] {logger} - {message}';
  return stamped ? '{time} [app] {log}' : '{log}';
}

function filterFor({ contains, matches, json }) {
  if (json) return section('FILTER', { name: 'grep', match: '*', exclude: 'level ^DEBUG$' });
  const pattern = contains ?? matches;
  return pattern ? section('FILTER', { name: 'grep', match: '*', regex: `log ${pattern}` }) : '';
}

export const fluentBit = {
  id: 'fluent-bit',
  /** It writes one file and never rolls it, so there is nothing to compress. */
  skips: (workload) => workload.compressionLevel !== undefined,
  /** It waits out a grace period before it exits, which is no part of its speed. */
  timedToLastWrite: true,
  prepare() {
    const { status, stdout } = spawnSync('fluent-bit', ['--version'], { encoding: 'utf8' });
    if (status !== 0) return { missing: 'put fluent-bit on PATH' };
    return { name: `Fluent Bit ${/v(\S+)/.exec(stdout)?.[1]}` };
  },
  command(workload, input, folder) {
    const [main, parsers] = [join(folder, 'fluent-bit.conf'), join(folder, 'parsers.conf')];
    const format = workload.parse ? { format: 'regex', regex: workload.parse } : { format: 'json' };
    writeFileSync(parsers, section('PARSER', { name: 'fields', ...format }));
    const tail = {
      name: 'tail',
      path: join(input.folder, '*.log'),
      read_from_head: true,
      exit_on_eof: true,
      buffer_chunk_size: '256k',
      buffer_max_size: '256k',
      ...((workload.parse || workload.json) && { parser: 'fields' }),
    };
    const file = {
      path: join(folder, 'out'),
      file: 'app.log',
      format: 'template',
      template: templateFor(workload),
    };
    const sections = [
      section('SERVICE', { flush: 0.05, grace: 30, log_level: 'error', parsers_file: parsers }),
      section('INPUT', tail),
      filterFor(workload),
      section('OUTPUT', { name: 'file', match: '*', workers: 1, ...file }),
    ];
    writeFileSync(main, sections.join(''));
    return ['fluent-bit', '--quiet', '--config', main];
  },
};
