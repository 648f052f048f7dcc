// Writes a test that expects what the configuration makes of some records today.
import type { Config } from '../config/schema.ts';
import { storedRecordAt } from '../delivery/failures/set-aside.ts';
import { flowTestOptions } from '../flows/test-options.ts';
import { messagesOf } from '../framing/messages.ts';
import { isoTime } from '../layout/flow-record.ts';
import type { Records } from '../pipeline/batch.ts';
import { runFlowTest } from './flow-tests.ts';
import { recordsOfLines } from './given-lines.ts';

/** Plain lines are easier to read and edit, where the source would make the same records of them. */
function inputFor(config: Config, batch: Records, nowMs: number): object {
  const { texts } = messagesOf(batch);
  const { origin, bytes, details, objectTimes } = batch;
  const again = recordsOfLines(config.sources[origin.source]!, Buffer.from(bytes), { origin, nowMs });
  if (!details && !objectTimes && messagesOf(again).texts.length === texts.length)
    return { input: texts.map((text) => `${text}\n`).join('') };
  const records = texts.map((text, index) => {
    const { message, timestamp, level, logger, thread, fields } = storedRecordAt(batch, index, text, nowMs);
    return { message, timestamp: isoTime(timestamp!), level, logger, thread, fields };
  });
  return { records };
}

/** The result is as a user would write it in YAML. */
export async function testFromSample(config: Config, appender: string, batch: Records): Promise<object> {
  const { source, host, path, file } = batch.origin;
  const nowMs = Math.floor(Date.now() / 1000) * 1000;
  const given = {
    name: `${appender} on ${file}`,
    appender,
    source,
    origin: { host, path },
    now: isoTime(nowMs),
    ...inputFor(config, batch, nowMs),
  };
  const { output } = await runFlowTest(config, flowTestOptions.parse({ ...given, dropped: true }));
  return { ...given, ...(output === '' ? { dropped: true } : { output }) };
}
