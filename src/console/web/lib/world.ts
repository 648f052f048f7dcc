import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ServiceStatus } from '../../../service/status.ts';
import type { ShownConfig } from '../../api/config.ts';
import type { Schema } from '../forms/schema.ts';

/** What every page may know. The shell keeps it fresh. */
export interface World {
  readonly status: ServiceStatus;
  /** The service has not answered, so `status` is the last that it gave. */
  readonly isStale: boolean;
  readonly config: ShownConfig | undefined;
  readonly schema: Schema;
  readonly canRun: boolean;
  readonly canEdit: boolean;
  readonly refresh: () => Promise<unknown>;
  /** Says briefly how something went. */
  readonly tell: (message: string, tone?: 'ok' | 'bad') => void;
}

export const WorldContext = createContext<World | undefined>(undefined);

export const useWorld = (): World => useContext(WorldContext)!;
