import type { XmlElement } from '../../../platform/xml.ts';
import {
  attributeOf,
  flag,
  items,
  milliseconds,
  oneOf,
  type Path,
  unlessOff,
  whole,
  type XmlReader,
} from './reader.ts';

const typeNamed = oneOf(
  'FILE_COMPLETED',
  'FILE_DELETE',
  'FILE_READ_FAILURE',
  'FILE_WRITE_FAILURE',
  'TASK_FAILED',
);

const SERVICE = {
  failureNumberOfRetries: { read: (text: string) => Math.max(whole(text), -1) },
  failureRetriesTime: { read: unlessOff(milliseconds) },
  failureNotificationKeepSendTime: { read: unlessOff(milliseconds) },
};

const RULE = {
  supportedTypes: { option: 'types', read: (text: string) => items(text).map(typeNamed) },
  sendForEach: { read: flag },
  sendInBackground: { read: flag },
  sendAtEnd: { read: flag },
  failureNotificationKeepSendTime: SERVICE.failureNotificationKeepSendTime,
};

/** `classKey` has done its work once the kind of task is known. */
const ANY_TASK = { name: {}, classKey: { read: () => undefined } };
const TASKS = {
  script: { ...ANY_TASK, exePath: { option: 'command', isRequired: true } },
  mail: {
    ...ANY_TASK,
    MailAccountToId: { option: 'to', isRequired: true, read: items },
    MailSubject: { option: 'subject' },
  },
  rest: {
    ...ANY_TASK,
    url: { isRequired: true },
    method: { read: oneOf('GET', 'POST', 'PUT', 'PATCH', 'DELETE') },
  },
};

function typeOf(task: XmlElement): keyof typeof TASKS | undefined {
  const classKey = attributeOf(task, 'classKey');
  if (/MailTask$/i.test(classKey ?? '')) return 'mail';
  if (/RestApiTask$/i.test(classKey ?? '')) return 'rest';
  if (attributeOf(task, 'exePath')) return 'script';
  if (classKey) return undefined;
  return attributeOf(task, 'url') ? 'rest' : attributeOf(task, 'MailAccountToId') ? 'mail' : undefined;
}

function readTask(xml: XmlReader, element: XmlElement, path: Path): unknown {
  const type = typeOf(element);
  if (!type) {
    xml.complain({ element }, 'give it an exePath, or a classKey that ends in MailTask or RestApiTask');
    return xml.spoil(path);
  }
  if (type !== 'rest') return { type, ...xml.read(element, path, TASKS[type]) };
  const options = xml.read(element, path, TASKS.rest, ['Param']);
  const params = new Map<unknown, unknown>();
  for (const param of xml.all(element, 'Param')) {
    const { key, value = '' } = xml.read(param, [...path, 'params'], {
      key: { isRequired: true },
      value: {},
    });
    if (params.has(key)) xml.complain({ element: param }, 'another <Param> has the same key');
    params.set(key, value);
  }
  return { type, ...options, params: Object.fromEntries(params) as unknown };
}

export function readNotifications(xml: XmlReader, service: XmlElement): unknown {
  const options = xml.read(service, ['notifications'], SERVICE, ['Notifications']);
  const rules = xml.all(service, 'Notifications').map((rule, index) => {
    const path = ['notifications', 'rules', index];
    const options = xml.read(rule, path, RULE, ['Tasks']);
    const list = xml.one(rule, 'Tasks', true);
    if (list) xml.read(list, [...path, 'tasks'], {}, ['xpoTask']);
    const tasks = list ? xml.all(list, 'xpoTask') : [];
    return { ...options, tasks: tasks.map((task, at) => readTask(xml, task, [...path, 'tasks', at])) };
  });
  return { ...options, rules };
}
