// The one table of component types. Files are the main job, so they load while the configuration is still being
// read; each of the others only if it is used.
import { defineFileAppender } from '../appenders/file/index.ts';
import type { AppenderOptions, SourceOptions, TaskOptions } from '../config/schema.ts';
import type { Account } from '../remote/accounts/options.ts';
import type { AppenderDefinition } from '../pipeline/appender.ts';
import type { ConfigContext } from '../pipeline/component.ts';
import type { SourceDefinition } from '../pipeline/source.ts';
import { defineFileSource } from '../sources/file/definition.ts';
import type { TaskDefinition } from '../sync/task.ts';

export async function defineSource(
  options: SourceOptions,
  setting: ConfigContext,
): Promise<SourceDefinition> {
  switch (options.type) {
    case 'file':
      return defineFileSource(options);
    case 'stdin':
      return (await import('../sources/stdin/definition.ts')).stdinSource;
    case 'sync':
      return (await import('../sources/sync/index.ts')).defineSyncSource(options, setting);
    case 'changelog':
      return (await import('../sources/changelog/index.ts')).defineChangelogSource(options, setting);
    case 'logstore':
      return (await import('../sources/logstore/index.ts')).defineLogstoreSource(options, setting);
    case 'stream':
      return (await import('../sources/stream/index.ts')).defineStreamSource(options, setting);
  }
}

export async function defineAppender(
  options: AppenderOptions,
  setting: ConfigContext,
): Promise<AppenderDefinition> {
  switch (options.type) {
    case 'file':
      return defineFileAppender(options, setting);
    case 'stdout':
      return (await import('../appenders/stdout/index.ts')).defineStdoutAppender(options);
    case 'module':
      return (await import('../appenders/module/index.ts')).defineModuleAppender(options, setting);
    case 'exec':
      return (await import('../appenders/exec/index.ts')).defineExecAppender(options, setting);
    case 'table':
      return (await import('../appenders/table/index.ts')).defineTableAppender(options, setting);
    case 'stream':
      return (await import('../appenders/stream/index.ts')).defineStreamAppender(options, setting);
  }
}

export async function defineTask(options: TaskOptions, setting: ConfigContext): Promise<TaskDefinition> {
  switch (options.type) {
    case 'mirror':
      return (await import('../sync/mirror/index.ts')).defineMirrorTask(options, setting);
    case 'collection':
      return (await import('../sync/collection/index.ts')).defineCollectionTask(options, setting);
  }
}

/** Logs in, and says in a sentence what it found. */
export async function testAccount(account: Account, baseDir: string): Promise<string> {
  switch (account.type) {
    case 'local':
    case 'agent':
    case 'sftp':
      return (await import('../remote/hosts/index.ts')).testHostAccount(account, baseDir);
    case 'exist':
    case 'webdav':
      return (await import('../sync/collection/test-account.ts')).testCollectionAccount(account, baseDir);
    case 'smtp':
      return (await import('../notifications/mail.ts')).testSmtpAccount(account, baseDir);
    case 'sls':
      return (await import('../sources/logstore/test-account.ts')).testSlsAccount(account, baseDir);
    case 's3':
    case 'oss':
    case 'catalog':
      return (await import('../appenders/table/test-account.ts')).testLakeAccount(account, baseDir);
    case 'nats':
      return (await import('../remote/jetstream/test-account.ts')).testNatsAccount(account, baseDir);
  }
}
