import type { JSX } from 'preact';
import type { ComponentStatus, ServiceStatus } from '../../../service/status.ts';
import type { IconName } from '../parts/icon.tsx';
import { Components } from './components.tsx';
import { Failures } from './failures.tsx';
import { Files } from './files/files.tsx';
import { Forwarders } from './forwarders/forwarders.tsx';
import { Overview } from './overview/overview.tsx';
import { SearchPage } from './search.tsx';
import { Tasks } from './sync/tasks.tsx';
import { Tables } from './tables/tables.tsx';

interface Page {
  /** The first step of its address. It gets the rest as `place`. */
  readonly name: string;
  readonly title: string;
  readonly icon: IconName;
  readonly Page: (props: { place: string[] }) => JSX.Element;
  /** How often it wants the status, if more often than most. */
  readonly statusMs?: number;
  /** The components whose failures count against it in the navigation. */
  readonly failing?: (status: ServiceStatus) => readonly ComponentStatus[];
}

export const PAGES: readonly Page[] = [
  { name: 'overview', title: 'Overview', icon: 'pulse', Page: Overview, statusMs: 1000 },
  {
    name: 'forwarders',
    title: 'Forwarders',
    icon: 'forward',
    Page: Forwarders,
    failing: ({ appenders }) => appenders,
  },
  { name: 'files', title: 'Files', icon: 'file', Page: Files },
  { name: 'search', title: 'Search', icon: 'search', Page: SearchPage },
  {
    name: 'sync',
    title: 'Data Sync',
    icon: 'sync',
    Page: Tasks,
    statusMs: 1000,
    failing: ({ tasks }) => tasks,
  },
  { name: 'tables', title: 'Table sync', icon: 'table', Page: Tables },
  { name: 'failures', title: 'Failed records', icon: 'alert', Page: Failures },
  {
    name: 'components',
    title: 'Components',
    icon: 'sliders',
    Page: Components,
    failing: ({ sources }) => sources,
  },
];
