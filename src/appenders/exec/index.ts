import { hash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { ByteSink } from '../../framing/kernel/byte-sink.ts';
import { writeKeepingBytes } from '../../framing/raw-bytes.ts';
import { isoTime, jsonOf } from '../../layout/flow-record.ts';
import { programProblem } from '../../notifications/programs.ts';
import type { RecordHandler } from '../../delivery/handlers/dispatcher.ts';
import { defineHandlerAppender } from '../../delivery/handlers/definition.ts';
import { PermanentError, TemporaryError } from '../../delivery/handlers/errors.ts';
import type { HandlerRecord } from '../../delivery/handlers/record.ts';
import type { AppenderContext, AppenderDefinition } from '../../pipeline/appender.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import type { ExecAppenderOptions } from './options.ts';
import { RunningPrograms } from './running.ts';

function inputOf(record: HandlerRecord, form: ExecAppenderOptions['input']): Buffer {
  const { timestamp, origin } = record;
  const text =
    form === 'message'
      ? record.message
      : jsonOf({ ...record, timestamp: isoTime(timestamp), origin: { ...origin } });
  const sink = new ByteSink(Buffer.alloc(0));
  writeKeepingBytes(`${text}\n`, sink);
  return sink.bytes();
}

/** A program that cannot be started is no fault of the record's, so that fails the appender and files nothing. */
async function startHandler(
  { command, input, timeout }: ExecAppenderOptions,
  context: AppenderContext,
): Promise<RecordHandler> {
  const { baseDir, overdue } = context;
  const programs = new RunningPrograms(context);
  await programs.awaitLeftovers();
  setMaxListeners(0, overdue);
  return {
    maxRecordsPerCall: 1,
    async handle(records) {
      const record = records[0]!;
      const { code, description } = await programs.run(command, {
        cwd: baseDir,
        env: { SKIDWAY_RECORD_ID: record.id, SKIDWAY_SOURCE: record.origin.source },
        input: inputOf(record, input),
        timeoutMs: timeout,
        signal: overdue,
      });
      if (code !== 0) throw new (code === 1 ? PermanentError : TemporaryError)(description);
    },
    close: async () => programs.close(),
  };
}

export function defineExecAppender(
  options: ExecAppenderOptions,
  { baseDir }: ConfigContext,
): AppenderDefinition {
  const program = options.command[0]!;
  return {
    ...defineHandlerAppender(options, baseDir, (context) => startHandler(options, context)),
    // Arguments can hold secrets, and a target is saved.
    target: hash('sha256', JSON.stringify(options.command)),
    check({ explain }) {
      const problem = programProblem(program, baseDir);
      if (problem) throw new Error(problem);
      explain(`It runs ${program} for each record, ${options.agentExecutors} at a time.`);
    },
  };
}
