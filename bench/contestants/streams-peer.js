// The usual Node way, as a program: `streams-peer.js WORKLOAD OUTPUT-FOLDER FILE...`.
import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { finished, pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { createStream } from 'rotating-file-stream';
import split2 from 'split2';
import { ROLL_SIZE, workloads } from '../workloads.js';

const BATCH_LENGTH = 64 * 1024;

const [name, folder, ...files] = process.argv.slice(2);
const workload = workloads.find((candidate) => candidate.name === name);

/** A function from a line to its output, which is empty if the line is dropped. */
function rendererFor({ stamped, contains, matches, parse, json }) {
  const regex = new RegExp(matches ?? parse ?? '');
  if (contains) return (line) => (line.includes(contains) ? `${line}\n` : '');
  if (matches) return (line) => (regex.test(line) ? `${line}\n` : '');
  if (parse) {
    return (line) => {
      const fields = regex.exec(line);
      return fields ? `${fields[2]} ${fields[4]} [${fields[3]}] ${fields[1]} ${fields[5]}\n` : `${line}\n`;
    };
  }
  if (json) {
    return (line) => {
      const { ts, level, thread, logger, message } = JSON.parse(line);
      return level === 'DEBUG' ? '' : `${ts} ${level} [${thread}] ${logger} - ${message}\n`;
    };
  }
  if (!stamped) return (line) => `${line}\n`;
  let stampMs = 0;
  let prefix = '';
  return (line) => {
    const nowMs = Date.now();
    if (nowMs !== stampMs)
      [stampMs, prefix] = [nowMs, `${new Date(nowMs).toISOString().slice(0, -1)} [app] `];
    return `${prefix}${line}\n`;
  };
}

/** The library's own compression has no level and holds up writing, so archives are compressed beside it. */
async function compress(path) {
  const gzip = createGzip({ level: workload.compressionLevel, chunkSize: 256 * 1024 });
  await pipeline(createReadStream(path, { highWaterMark: 1024 ** 2 }), gzip, createWriteStream(`${path}.gz`));
  await rm(path);
}

let rolls = 0;
const output = createStream((rotation) => (rotation ? `app-${++rolls}.log` : 'app.log'), {
  path: folder,
  size: ROLL_SIZE.replace('B', ''),
});
const compressions = [];
output.on('rotated', (path) => {
  if (workload.compressionLevel) compressions.push(compress(path));
});

const render = rendererFor(workload);
let batch = '';
for (const file of files) {
  const lines = split2().on('data', (line) => {
    batch += render(line);
    if (batch.length < BATCH_LENGTH) return;
    output.write(batch);
    batch = '';
  });
  for await (const chunk of createReadStream(file)) {
    lines.write(chunk);
    if (output.writableLength > 16 * BATCH_LENGTH) await once(output, 'drain');
  }
  await finished(lines.end());
}
await finished(output.end(batch));
await Promise.all(compressions);
