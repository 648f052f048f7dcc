import * as z from 'zod';
import { stepOptions } from '../../src/flows/options.ts';
import { compileRenderer } from '../../src/flows/render-plan.ts';
import type { LayoutOptions } from '../../src/pipeline/rendering.ts';

export const origin = { source: 'app', host: 'web-1', path: '/var/log/shop/app.log', file: 'app.log' };
export const ARRIVAL = Date.UTC(2025, 0, 15, 12);

export const parseSteps = (steps) => structuredClone(z.array(stepOptions).parse(steps));

export function compile(
  steps,
  layout: LayoutOptions = '%m%n',
  { timeZone = 'UTC', baseDir = '.', ...encoding } = {},
) {
  return compileRenderer({
    steps: parseSteps(steps),
    encoding: { layout, ...encoding },
    timeZone,
    forwarder: 'main',
    baseDir,
  });
}

export function batchOf(lines, { multiline = false, ...rest } = {}) {
  const pieces = lines.map((line) => Buffer.concat([Buffer.from(line), Buffer.from('\n')]));
  let end = 0;
  const ends = multiline ? { ends: Uint32Array.from(pieces, (piece: Buffer) => (end += piece.length)) } : {};
  return { origin, bytes: Buffer.concat(pieces), ...ends, ...rest };
}

export async function render(steps, layout, lines, options = {}) {
  const multiline = lines.some((line) => line.includes('\n'));
  return (await compile(steps, layout, options)).render(
    batchOf(lines, { multiline }),
    ARRIVAL,
    Buffer.alloc(1024),
  );
}

/** The lines that come out. */
export async function linesOf(steps, lines, layout: LayoutOptions = '%m%n') {
  return (await render(steps, layout, lines)).bytes.toString().split('\n').slice(0, -1);
}

/** The first record that comes out, read back from the JSON layout. */
export async function recordOf(steps, line, options = {}) {
  const { bytes, unparsed = 0 } = await render(steps, { format: 'json' }, [line], options);
  return { ...JSON.parse(bytes.toString()), unparsed };
}
