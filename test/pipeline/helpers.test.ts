import { expect, onTestFinished, test } from 'vitest';
import { Helpers } from '../../src/service/helpers.ts';

const origin = { source: 'app', host: 'here', path: '/a.log', file: 'a.log' };

test('a helper thread gives the bytes and ends of its records, however little scratch space there is', async () => {
  const helpers = new Helpers();
  onTestFinished(() => helpers.close());
  const renderer = await helpers.rendererFor({
    steps: [{ filter: { matches: '^(a|b)+$' } }],
    encoding: { layout: '%m%n-%n' },
    timeZone: 'UTC',
    forwarder: 'main',
    baseDir: '/',
  });
  const bytes = Buffer.from('a\nc\nbb\nab\n');
  for (let length = 0; length < 40; length++) {
    const scratch = Buffer.from(new SharedArrayBuffer(64), 3, length);
    const rendered = await renderer.render({ origin, bytes }, 0, scratch);
    expect([rendered.bytes.toString(), [...rendered.ends]]).toEqual(['a\n-\nbb\n-\nab\n-\n', [4, 9, 14]]);
  }
});
