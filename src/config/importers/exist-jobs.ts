// The DataSyncTask and DataSyncTaskCron jobs of eXist's conf.xml, as collection tasks.
import { dirname, isAbsolute, resolve } from 'node:path';
import { describeError } from '../../platform/errors.ts';
import { parseTaskSchedule } from '../../platform/schedule.ts';
import { type XmlElement, XmlError } from '../../platform/xml.ts';
import { parseCollection } from '../../sync/collection/collection-path.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import { escapeReferences } from '../references.ts';
import { attributeOf, childrenOf, exactDuration, freeName, isNamed } from './elements.ts';
import type { Imported } from './imported.ts';

const SYNC_CLASS = /(?:^|\.)DataSyncTask(?:Cron)?$/i;
const PARAMETERS = ['collection', 'datadir', 'removeNotInSource', 'clearCache', 'owner', 'group'];
const REMOTE_URI = /^xmldb:exist:\/\/(?!embedded-eXist-server)([^/]+)(.*?)\/xmlrpc(\/.*)$/i;
const LOCAL_SERVER = 'http://localhost:8080/exist';

type Note = (text: string) => void;

interface Job {
  readonly element: XmlElement;
  readonly url: string;
  readonly schedule: string;
  readonly options: { readonly collection: string; readonly datadir: string } & Record<string, unknown>;
}

const jobsIn = (element: XmlElement): XmlElement[] =>
  isNamed(element, 'job') ? [element] : element.children.flatMap(jobsIn);

function numberOf(job: XmlElement, name: string): number | undefined {
  const text = attributeOf(job, name);
  if (text === undefined) return undefined;
  if (!/^-?\d+$/.test(text)) throw new Error(`${name}="${text}" is not a whole number`);
  return Number(text);
}

function scheduleOf(job: XmlElement, note: Note): string {
  const cron = attributeOf(job, 'cron-trigger')?.split(/\s+/);
  if (cron) {
    // Five fields would be read as Unix cron, which eXist does not know.
    if (cron.length < 6)
      throw new Error(`"${cron.join(' ')}" is not a Quartz cron line, which has 6 or 7 fields`);
    parseTaskSchedule(cron.join(' '));
    return cron.join(' ');
  }
  const [periodMs, repeat = -1, delayMs = 0] = ['period', 'repeat', 'delay'].map((name) =>
    numberOf(job, name),
  );
  if (periodMs === undefined) throw new Error('the job has neither a cron-trigger nor a period');
  if (delayMs > 0) note(`its delay of ${exactDuration(delayMs)} is not carried over.`);
  if (repeat === 0) return 'startup';
  if (periodMs <= 0) throw new Error(`period="${periodMs}" is not a number of milliseconds above 0`);
  if (repeat > 0) note(`it stopped after ${repeat + 1} runs, and now goes on.`);
  return exactDuration(periodMs);
}

/** Of a repeated parameter the first counts, as in eXist. */
function parametersOf(job: XmlElement, note: Note): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const parameter of childrenOf(job, 'parameter')) {
    const written = attributeOf(parameter, 'name') ?? '';
    const name = PARAMETERS.find((known) => known.toLowerCase() === written.toLowerCase());
    const value = attributeOf(parameter, 'value');
    if (!name) note(`the parameter "${written}" is unknown, and is not carried over.`);
    else if (parameters.has(name)) note(`"${name}" is given twice, and the first counts.`);
    else if (value !== undefined) parameters.set(name, value);
  }
  return parameters;
}

function readJob(element: XmlElement, file: string, note: Note): Job {
  const parameters = parametersOf(element, note);
  const required = (name: string): string => {
    const value = parameters.get(name);
    if (value === undefined) throw new Error(`the job lacks <parameter name="${name}" value="..."/>`);
    return value;
  };
  const [, host, context, path = required('collection')] = REMOTE_URI.exec(required('collection')) ?? [];
  const collection = parseCollection(host ? `xmldb:exist://${path}` : path);
  if (!isWithin('/db', collection)) throw new Error(`"${collection}" is not below /db`);
  let datadir = required('datadir');
  if (!isAbsolute(datadir)) {
    datadir = resolve(dirname(file), datadir);
    note(`its datadir was relative to where eXist is started, and is taken to be ${datadir}.`);
  }

  const options: Job['options'] = { datadir, collection };
  for (const [name, value] of parameters) {
    if (name === 'owner' || name === 'group') options[name] = value;
    else if (name === 'removeNotInSource' || name === 'clearCache') {
      if (!/^(?:true|false)$/i.test(value)) throw new Error(`${name} is "${value}": write true or false`);
      options[name] = value.toLowerCase() === 'true';
    }
  }
  const url = host ? `http://${host}${context}` : LOCAL_SERVER;
  return { element, url, schedule: scheduleOf(element, note), options };
}

/**
 * Two tasks must not share a collection, but eXist needs two jobs to sync both at start-up and on a schedule.
 * They become one task. Any other overlap is kept, switched off.
 */
function withoutOverlaps(jobs: Job[], notes: string[]): Job[] {
  const kept: Job[] = [];
  const plain = ({
    removeNotInSource = true,
    clearCache = true,
    owner,
    group,
    datadir,
    collection,
  }: Job['options']): string =>
    JSON.stringify([removeNotInSource, clearCache, owner, group, datadir, collection]);
  for (const job of jobs) {
    const { collection } = job.options;
    const at = kept.findIndex(
      ({ url, options }) =>
        url === job.url &&
        options.enabled !== false &&
        (isWithin(options.collection, collection) || isWithin(collection, options.collection)),
    );
    const rival = kept[at];
    if (!rival) kept.push(job);
    else if (
      plain(rival.options) === plain(job.options) &&
      [rival, job].some(({ schedule }) => schedule === 'startup')
    ) {
      const { schedule } = rival.schedule === 'startup' ? job : rival;
      const isCron = schedule.includes(' ');
      kept[at] = { ...rival, schedule, options: { ...rival.options, ...(isCron && { runAtStartup: true }) } };
    } else {
      kept.push({ ...job, options: { ...job.options, enabled: false } });
      notes.push(
        `The job on line ${job.element.line} is switched off: its collection overlaps that of the job on line ${rival.element.line}.`,
      );
    }
  }
  return kept;
}

export function importExistJobs(root: XmlElement, file: string): Imported {
  const notes: string[] = [];
  const jobs = jobsIn(root).flatMap((element) => {
    const note: Note = (text) => notes.push(`The job on line ${element.line}: ${text}`);
    const className = attributeOf(element, 'class');
    if (!SYNC_CLASS.test(className ?? '')) {
      note(
        `${className ?? attributeOf(element, 'xquery') ?? 'it'} is no directory sync, and stays in eXist.`,
      );
      return [];
    }
    try {
      return [readJob(element, file, note)];
    } catch (error) {
      throw new XmlError(element.line, describeError(error));
    }
  });
  if (jobs.length === 0) throw new Error('it has no <job> of the class DataSyncTask or DataSyncTaskCron');

  const accounts: Record<string, object> = {};
  const accountNames = new Map<string, string>();
  const syncTasks: Record<string, object> = {};
  for (const { element, url, schedule, options } of withoutOverlaps(jobs, notes)) {
    const account = accountNames.get(url) ?? freeName('exist', accounts);
    accountNames.set(url, account);
    accounts[account] = {
      type: 'exist',
      url: url === LOCAL_SERVER ? `\${env:EXIST_URL:-${url}}` : url,
      username: '${env:EXIST_USER:-admin}',
      password: '${env:EXIST_PASSWORD:-}',
    };
    const wanted = attributeOf(element, 'name') ?? options.collection.replace(/^\/db\/(?:apps\/)?/, '');
    const values = Object.entries(options).map(([key, value]) => [
      key,
      typeof value === 'string' ? escapeReferences(value) : value,
    ]);
    syncTasks[freeName(wanted, syncTasks)] = {
      type: 'collection',
      account,
      ...Object.fromEntries(values),
      schedule,
    } as object;
  }
  return {
    config: { accounts, syncTasks },
    notes: [
      'The jobs ran inside eXist, and Skidway logs in from outside: set EXIST_URL, EXIST_USER and EXIST_PASSWORD, or edit the account. Then take these jobs out of conf.xml.',
      ...notes,
    ],
  };
}
