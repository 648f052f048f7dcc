// What the package exports: the service as a library, and the contracts for users' own steps and appenders.
export type {
  AppenderPlugin,
  CreateAppenderPlugin,
  PluginContext,
  PluginRecord,
} from './appenders/module/contract.ts';
export type { StepFunction } from './flows/steps/module-contract.ts';
export type { Fields, FieldValue, LogRecord, Origin } from './platform/record.ts';
export { PermanentError, TemporaryError } from './delivery/handlers/errors.ts';
export {
  type Configuration,
  createService,
  type RunningService,
  type ServiceOptions,
} from './create-service.ts';
export type { AppenderStatus, ServiceStatus, SourceStatus, Summary, TaskStatus } from './service/status.ts';
export type { RunRecord, RunReport } from './sync/report.ts';
