// The one table of component types. Files are the main job, so they load while the configuration is still being
// read; each of the others only if it is used.
import { defineFileAppender } from '../appenders/file/index.ts';
import type { AppenderOptions, Config, SourceOptions } from '../config/schema.ts';
import type { AppenderDefinition } from '../pipeline/appender.ts';
import type { Source, SourceContext } from '../pipeline/source.ts';
import { FileSource } from '../sources/file/index.ts';

export interface SourceDefinition {
  /** What it reads. A source with a new name and the same target is the same source. */
  readonly target: string;
  readonly create: (context: SourceContext) => Source;
}

export async function defineSource(options: SourceOptions): Promise<SourceDefinition> {
  switch (options.type) {
    case 'file':
      return {
        target: options.paths.toSorted().join('\n'),
        create: (context) => new FileSource(options, context),
      };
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
      return defineFileAppender(options, baseDir, timeZone);
    case 'stdout':
      return (await import('../appenders/stdout/index.ts')).defineStdoutAppender(options);
    case 'module':
      return (await import('../appenders/module/index.ts')).defineModuleAppender(options);
  }
}
