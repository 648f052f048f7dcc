// A Flux task file, read into the options that YAML has for the same things.
import { readXmlFile, type XmlElement } from '../../../platform/xml.ts';
import { splitPatterns } from '../../../tailing/files/filter.ts';
import { type Layout, layoutOptions } from '../options.ts';
import { readNotifications } from './notifications.ts';
import {
  attributeOf,
  countOf,
  flag,
  isNamed,
  items,
  milliseconds,
  oneOf,
  type Path,
  unlessOff,
  whole,
  type XmlReader,
} from './reader.ts';

const DAY_MS = 86_400_000;
const UNITS = {
  years: 365 * DAY_MS,
  months: 30 * DAY_MS,
  weeks: 7 * DAY_MS,
  days: DAY_MS,
  hours: 3_600_000,
  mins: 60_000,
};
type Unit = keyof typeof UNITS;

function unitNamed(text: string): Unit {
  const units = Object.keys(UNITS) as Unit[];
  const plural = `${text.toLowerCase().replace(/(?:ute)?s?$/, '')}s`;
  return units.find((unit) => unit === plural) ?? oneOf(...units)(text);
}

const REPOSITORY = {
  repositoryDirectory: { option: 'repository', isRequired: true },
  timeToKeep: { read: unlessOff(countOf(DAY_MS, 'days')) },
};

const CHECKSUM = {
  algorithm: { isRequired: true, read: oneOf('MD5', 'SHA-1') },
  enabled: { read: flag },
  interval: { isRequired: true },
  retryAttempts: { isRequired: true, read: whole },
  mailRecipients: { read: items },
};

const ACCOUNT = {
  classKey: { isRequired: true, read: oneOf('xpolog.eye.media.remote.RemoteXplgAccount') },
  name: { isRequired: true },
};

const NODE = {
  repositoryDirectory: { isRequired: true },
  key: {},
  multiReaders: { read: flag },
  numberOfReaders: { read: whole },
  maxQueueSize: { read: unlessOff(String) },
  dataBlocksSize: { read: unlessOff(String) },
  readDataThroughput: { read: unlessOff(String) },
};

const DIRECTORY = {
  syncDirectory: { isRequired: true },
  repositoryDirectory: {},
  filesToInclude: { read: splitPatterns },
  filesToExclude: { read: splitPatterns },
  directoriesToInclude: { read: splitPatterns },
  directoriesToExclude: { read: splitPatterns },
  subdirsScanLevel: { read: unlessOff(whole) },
  // Its unit is applied once that is known.
  timeInterval: { read: unlessOff((text) => (countOf(1, 'timeIntervalUnit')(text), text)) },
  timeIntervalUnit: { read: unitNamed },
  markCompletedTime: { read: milliseconds },
};

function readAccount(xml: XmlReader, element: XmlElement, path: Path): unknown {
  const { name } = xml.read(element, path, ACCOUNT);
  if (name === undefined) xml.spoil(path);
  else xml.place(path, element, 'name');
  return name;
}

/** What the task and each node can both hold. */
function readShared(xml: XmlReader, parent: XmlElement, path: Path): object {
  const checksum = xml.one(parent, 'Checksum');
  const proxies = xml.all(parent, 'ProxyRemote');
  for (const proxy of proxies) xml.read(proxy, [...path, 'proxies'], {}, ['Account']);
  const accounts = proxies.flatMap((proxy) => xml.all(proxy, 'Account'));
  return {
    checksum: checksum && xml.read(checksum, [...path, 'checksum'], CHECKSUM),
    proxies: proxies[0] && accounts.map((each, index) => readAccount(xml, each, [...path, 'proxies', index])),
  };
}

function readDirectory(xml: XmlReader, element: XmlElement, path: Path, isNotifying: boolean): unknown {
  const { timeInterval, timeIntervalUnit, ...options } = xml.read(element, path, DIRECTORY);
  if (isNotifying && !attributeOf(element, 'markCompletedTime'))
    xml.complain({ element }, 'it needs a markCompletedTime, such as "10000", as the task has notifications');
  if (timeInterval && !attributeOf(element, 'timeIntervalUnit'))
    xml.complain({ element, attribute: 'timeInterval' }, 'it needs a timeIntervalUnit, such as "days"');
  const unit = timeIntervalUnit as Unit | undefined;
  const count = timeInterval as string | undefined;
  return { ...options, timeInterval: unit && count && countOf(UNITS[unit], unit)(count) };
}

function readNode(xml: XmlReader, element: XmlElement, path: Path, isNotifying: boolean): unknown {
  const options = xml.read(element, path, NODE, ['Remote', 'ProxyRemote', 'Checksum', 'SyncLogsDirectory']);
  const remote = xml.one(element, 'Remote');
  if (remote) xml.read(remote, [...path, 'account'], {}, ['Account']);
  const account = remote && xml.one(remote, 'Account', true);
  const directories = xml.all(element, 'SyncLogsDirectory', true);
  if (directories.length === 0) xml.spoil([...path, 'directories']);
  return {
    ...options,
    ...readShared(xml, element, path),
    account: account && readAccount(xml, account, [...path, 'account']),
    directories: directories.map((each, index) =>
      readDirectory(xml, each, [...path, 'directories', index], isNotifying),
    ),
  };
}

/** Its mistakes are left with the reader. It throws if the file cannot be read or is not XML. */
export function readTaskXml(file: string, xml: XmlReader): Layout | undefined {
  const root = readXmlFile(file);
  if (!isNamed(root, 'SyncLogsConfiguration')) {
    xml.complain({ element: root }, 'a task begins with <SyncLogsConfiguration>');
    return undefined;
  }
  xml.read(root, [], {}, [
    'SyncLogsRepository',
    'Checksum',
    'ProxyRemote',
    'NotificationsService',
    'SyncLogsNode',
  ]);
  const repository = xml.one(root, 'SyncLogsRepository', true);
  const service = xml.one(root, 'NotificationsService');
  const isNotifying = service !== undefined && service.children.length > 0;
  const { data, error } = layoutOptions.safeParse({
    ...(repository && xml.read(repository, [], REPOSITORY)),
    ...readShared(xml, root, []),
    notifications: service && readNotifications(xml, service),
    nodes: xml
      .all(root, 'SyncLogsNode', true)
      .map((node, index) => readNode(xml, node, ['nodes', index], isNotifying)),
  });
  for (const { path, message } of error?.issues ?? []) xml.complainOf(path, message);
  return data;
}
