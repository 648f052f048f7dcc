// A real service with a console, and a client of its API.
import { request } from 'node:http';
import { expect } from 'vitest';
import { eventsOf, launch } from '../support/command.ts';
import { simpleConfig, until } from '../support/workspace.ts';

export const TOKEN = 'the-full-token-0123456789';
export const READ_ONLY_TOKEN = 'the-read-only-token-0123456789';
export const CONSOLE = { listen: '127.0.0.1:0', token: TOKEN, readOnlyToken: READ_ONLY_TOKEN };

/** Unlike `fetch`, it sends whatever Host and Origin it is given. */
export function send(url, { method = 'GET', headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    const json = body === undefined ? {} : { 'content-type': 'application/json' };
    request(url, { method, headers: { ...json, ...headers }, agent: false }, (response) => {
      response.toArray().then((chunks) => {
        const bytes = Buffer.concat(chunks);
        const isJson = response.headers['content-type']?.includes('json');
        const text = bytes.toString();
        resolve({
          status: response.statusCode,
          headers: response.headers,
          bytes,
          text,
          json: isJson && JSON.parse(text),
        });
      }, reject);
    })
      .on('error', reject)
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
}

export function clientOf(url, token = TOKEN) {
  const headers = { authorization: `Bearer ${token}` };
  const get = (path) => send(url + path, { headers });
  const post = (path, body = {}) => send(url + path, { method: 'POST', headers, body });
  /** Sends changes to the file as it is now. */
  const edit = async (path, changes, more = {}) =>
    post(path, { revision: (await get('api/config')).json.revision, changes, ...more });
  return { get, post, edit };
}

/** The address that the latest event of this name gives. */
export const urlOf = (run, event = 'console-listening') =>
  until(() => {
    expect(eventsOf(run, event), run.stderr).not.toEqual([]);
    return eventsOf(run, event).at(-1).url;
  });

/** `config` is data, or the text of the file. */
export async function startConsole(space, config = simpleConfig(), wrapper = []) {
  if (typeof config === 'string') space.write('skidway.yaml', config);
  else space.configure({ console: CONSOLE, ...config });
  const run = launch(space, ['run'], wrapper);
  const url = await Promise.race([urlOf(run), run.exited.then(() => Promise.reject(new Error(run.stderr)))]);
  return { run, url, ...clientOf(url) };
}
