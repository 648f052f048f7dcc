// The benchmark's application log, and the same events in each other format.
import { logLines } from '../kit.ts';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

function fromEvents(format) {
  return () => {
    const next = logLines('json', 1);
    let count = 0;
    return () => `${format(JSON.parse(next()), count++)}\n`;
  };
}

const month = (ts) => MONTHS[Number(ts.slice(5, 7)) - 1];
const xmlText = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export const inputs = {
  text: () => logLines('text', 1),
  json: () => logLines('json', 1),
  logfmt: fromEvents(
    (e) =>
      `ts=${e.ts} level=${e.level} logger=${e.logger} message=${JSON.stringify(e.message)} host=${e.host} pid=${e.pid}`,
  ),
  csv: fromEvents(
    (e) => `${e.ts},${e.level},${e.logger},"${e.message.replaceAll('"', '""')}",${e.host},${e.pid}`,
  ),
  rfc3164: fromEvents(
    (e) =>
      `<30>${month(e.ts)} ${e.ts.slice(8, 10)} ${e.ts.slice(11, 19)} ${e.host} shop[${e.pid}]: ${e.message}`,
  ),
  rfc5424: fromEvents(
    (e) => `<30>1 ${e.ts} ${e.host} shop ${e.pid} - [meta thread="${e.thread}"] ${e.message}`,
  ),
  combined: fromEvents(
    ({ ts }, n) =>
      `10.0.${n % 7}.${n % 251} - - [${ts.slice(8, 10)}/${month(ts)}/${ts.slice(0, 4)}:${ts.slice(11, 19)} +0100] ` +
      `"GET /products/${n % 9973} HTTP/1.1" ${n % 20 ? 200 : 404} ${n % 50_021} "https://shop.example/" "Mozilla/5.0 (X11; Linux)"`,
  ),
  xml: fromEvents(
    (e) =>
      `<event ts="${e.ts}" level="${e.level}"><host>${e.host}</host><message>${xmlText(e.message)}</message></event>`,
  ),
  personal: fromEvents(
    (e, n) =>
      `${e.ts} ${e.message}${['', ` to user${n}@example.org`, '', ' card 4111 1111 1111 1111', ' password=hunter2'][n % 5]}`,
  ),
};
