import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileRenderer } from '../../src/flows/render-plan.ts';
import { inSlices } from '../../src/flows/slices.ts';
import { parseSteps } from './support.ts';

test('rendering in slices gives what rendering at once does, whatever room there is', async () => {
  const encoding = { layout: '%p %m%n%n', timestamps: true };
  const steps = parseSteps([{ parse: 'json' }]);
  const renderer = await compileRenderer({ steps, encoding, timeZone: 'UTC', forwarder: 'f', baseDir: '.' });
  const render = (...args) => renderer.render(...args);
  const line = fc.constantFrom('', 'plain', 'é🚀', '{"level":"WARN","timestamp":1715682031400}');
  const property = fc.property(
    fc.array(line),
    fc.integer({ min: 1, max: 80 }),
    fc.nat(400),
    (lines, slice, room) => {
      const records = { origin: {}, bytes: Buffer.from(lines.map((each) => `${each}\n`).join('')) };
      expect(inSlices(render, slice)(records, 0, Buffer.alloc(room))).toEqual(
        render(records, 0, Buffer.alloc(0)),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
