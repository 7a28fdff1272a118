export type { CallStream } from './call-stream.ts';
export type { CredentialSource } from './credentials.ts';
export { PaddockError, type ErrorCode } from './errors.ts';
export type { EventsOptions } from './follow.ts';
export type { HostCall, HostTool } from './host-tools.ts';
export { Paddock } from './paddock.ts';
export type {
  Events,
  Method,
  PaddockOptions,
  ParamsOf,
  RequestOptions,
  ResultOf,
  SessionOptions,
} from './paddock.ts';
export type * as protocol from './protocol.ts';
export { VERSION, type Ask, type CallResult } from './protocol.ts';
export type {
  ActorOptions,
  Arguments,
  CallOptions,
  ChangesOptions,
  FileData,
  FileEntry,
  RestoreOptions,
  Session,
} from './session.ts';
