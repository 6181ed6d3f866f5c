export { buildTableJobsFromDiscovery, listLakehouseTables } from './api/discovery.js';
export { fromCsv, fromJson, fromParquet, fromSharePointList, fromXml } from './api/fluent/fluent.js';
export type { FileSource, SharePointListSource, TableLoad } from './api/fluent/fluent.js';
export { config } from './api/fluent/globalConfig.js';
export type { LoadedTable } from './api/fluent/options.js';
export { precheckSource, pullFiles, type ObjectInfo, type PreviousFile } from './api/pullFiles.js';
export {
  FabricStaleFileError,
  ageInHours,
  fileModifiedAt,
  reportStaleFiles,
  type DatedFile,
  type ViolationPolicy,
} from './api/staleness.js';
export { ConfigError, type Diagnostic } from './config/diagnostics.js';
export { findObject } from './config/findObject.js';
export { loadConfig, type Config, type ConfigInput, type LoadOptions } from './config/load.js';
export type { EventInput, IncomingEvent } from './core/events/incomingEvent.js';
export type { Loaded } from './core/ledger/facts.js';
export type {
  Action,
  ActionFile,
  GroupReadyAction,
  HoldAction,
  LoadAction,
  MemberDelivery,
  NoFilesAction,
  PullAction,
  PulledFile,
  Report,
  SkipAction,
} from './core/model/actions.js';
export type { Alert, Sink } from './core/model/alerts.js';
export { LoadError } from './core/model/loads.js';
export type { Suggestion } from './core/model/suggestion.js';
export type { Logger } from './core/model/ports.js';
export type { ObjectSettings } from './core/model/settings.js';
export type { ComparisonSummary } from './core/policy/content.js';
export { LandfallError } from './core/util/errors.js';
export { replay, type ReplayOptions, type ReplayResult } from './replay/replay.js';
export { createProcessor } from './runtime/createProcessor.js';
export type { Processor, ProcessorOptions } from './runtime/processor.js';
export type { RuntimeOptions } from './runtime/runtimeOptions.js';
export type { EventStream } from './streams/eventStream.js';
export { buildTableJobsFromConfig } from './tables/spec/tableJobs.js';
export type { TableJob, TableJobsFromConfig, TableJobsFromDiscovery, TableSearch } from './tables/spec/tableJobs.js';
