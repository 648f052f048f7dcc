// Shows what each step did to a record.
import type { RecordTrace, StepTrace } from '../flows/trace.ts';
import { jsonOf } from '../layout/flow-record.ts';
import type { Fields } from '../platform/record.ts';
import { printable } from './wording.ts';

const UNREAD_TIME = 'its timestamp is not ISO 8601 or an epoch number: add a timestamp step with its pattern';

export function labelled(label: string, text: string): string {
  return `  ${label.padEnd(12)} ${text
    .split('\n')
    .map(printable)
    .join(`\n${' '.repeat(15)}`)}`;
}

export function describeRecord({ input, steps, output, route, unreadTime, setAside }: RecordTrace): string {
  const rows = [
    ['input', input],
    ...steps.map((step, index) => [`${index + 1} ${step.step}`, describeStep(step)]),
    ...(Object.keys(route).length > 0 ? [['route', assignments(route)]] : []),
    ...(unreadTime ? [['warning', UNREAD_TIME]] : []),
    ...(setAside === null ? [] : [['set aside', setAside]]),
    ...(output === null ? [] : [['output', output.replace(/\n$/, '')]]),
  ];
  return rows.map(([label = '', text = '']) => labelled(label, text)).join('\n');
}

function describeStep({ outcome, unparsed, set, removed }: StepTrace): string {
  if (outcome === 'dropped') return unparsed ? 'could not read it: left out' : 'left out';
  if (unparsed) return 'could not read it: passed on unchanged';
  const changes = [assignments(set), ...removed.map((name) => `-${name}`)];
  return changes.join(' ').trim() || 'passed on unchanged';
}

export function assignments(values: Fields): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${jsonOf(value)}`)
    .join(' ');
}
