import { readerOf, textOf } from '../../layout/flow-record.ts';
import type { ParseOptions } from '../parsers/options.ts';
import type { Parser } from '../parsers/parser.ts';
import type { RegexFormat } from '../parsers/regex.ts';
import { userRegex } from '../../regex/user-regex.ts';
import type { Cutter } from '../spans/cutter.ts';
import type { Stage, StageContext } from '../stage.ts';

export async function parseStage(options: ParseOptions, context: StageContext): Promise<Stage> {
  const parse = await parserFor(options, context);
  const read = readerOf(options.from);
  const keepUnparsed = options.onError === 'keep';
  return {
    apply(record) {
      const value = read(record);
      const outcome = value !== undefined && parse(textOf(value), record);
      if (outcome !== false) return outcome === true;
      record.unparsed = true;
      return keepUnparsed;
    },
    reads: [options.from],
    // The other parsers are our own, and take linear time.
    guarded: options.format === 'regex' || options.format === 'grok',
    linear:
      options.format === 'regex' &&
      (await import('../../regex/syntax.ts')).isLinear(userRegex(options.pattern, 's')),
    cutter: options.from === 'message' ? await cutterFor(options) : undefined,
  };
}

async function parserFor(options: ParseOptions, context: StageContext): Promise<Parser> {
  switch (options.format) {
    case 'json':
      return (await import('../parsers/json.ts')).jsonParser(context);
    case 'logfmt':
      return (await import('../parsers/logfmt.ts')).logfmtParser(context);
    case 'csv':
      return (await import('../parsers/csv.ts')).csvParser(options, context);
    case 'xml':
      return (await import('../parsers/xml.ts')).xmlParser(context);
    default:
      return (await import('../parsers/regex.ts')).regexParser(
        await regexFormatOf(options, context),
        context,
      );
  }
}

async function regexFormatOf(options: ParseOptions, { zone }: StageContext): Promise<RegexFormat> {
  switch (options.format) {
    case 'regex':
      return (await import('../parsers/regex.ts')).regexFormat(options.pattern);
    case 'grok':
      return (await import('../parsers/grok.ts')).grokFormat(options.pattern, options.definitions);
    case 'syslog':
      return (await import('../parsers/syslog.ts')).syslogFormat(zone);
    default:
      return (await import('../parsers/combined.ts')).combinedFormat(zone);
  }
}

async function cutterFor(options: ParseOptions): Promise<Cutter | undefined> {
  if (options.format === 'json') return (await import('../spans/cutter.ts')).jsonCutter;
  return options.format === 'regex'
    ? (await import('../spans/regex-cutter.ts')).regexCutter(userRegex(options.pattern, 's'))
    : undefined;
}
