// What the package exports: the contracts for users' own steps and appenders.
export type {
  AppenderPlugin,
  CreateAppenderPlugin,
  PluginContext,
  PluginRecord,
} from './appenders/module/contract.ts';
export type { StepFunction } from './flows/steps/module-contract.ts';
export type { Fields, FieldValue, LogRecord, Origin } from './platform/record.ts';
