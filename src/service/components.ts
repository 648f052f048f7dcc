// The one table of component types. Each is loaded only if the configuration uses it.
import type { AppenderOptions, Config, SourceOptions } from '../config/schema.ts';
import type { AppenderDefinition } from '../pipeline/appender.ts';
import type { Source, SourceContext } from '../pipeline/source.ts';

export interface SourceDefinition {
  /** What it reads. A source with a new name and the same target is the same source. */
  readonly target: string;
  readonly create: (context: SourceContext) => Source;
}

export async function defineSource(options: SourceOptions): Promise<SourceDefinition> {
  switch (options.type) {
    case 'file': {
      const { FileSource } = await import('../sources/file/index.ts');
      return {
        target: options.paths.toSorted().join('\n'),
        create: (context) => new FileSource(options, context),
      };
    }
    case 'stdin': {
      const { StdinSource } = await import('../sources/stdin/index.ts');
      return { target: 'stdin', create: (context) => new StdinSource(context) };
    }
  }
}

export async function defineAppender(
  options: AppenderOptions,
  { baseDir, timeZone }: Config,
): Promise<AppenderDefinition> {
  switch (options.type) {
    case 'file':
      return (await import('../appenders/file/index.ts')).defineFileAppender(options, baseDir, timeZone);
    case 'stdout':
      return (await import('../appenders/stdout/index.ts')).defineStdoutAppender(options);
    case 'module':
      return (await import('../appenders/module/index.ts')).defineModuleAppender(options);
  }
}
