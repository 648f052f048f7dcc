// Three servers, two edges and three writers of one group, under load.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Load, Tally } from './load.js';
import { edge, writer } from './nodes.js';
import { eventually, planServers, reach } from './servers.js';

const LOGS_PER_EDGE = 12;
const SETTLE_MS = 120_000;

export const eventsOf = ({ logPath }) =>
  readFileSync(logPath, 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('{') && line.endsWith('}'))
    .map((line) => JSON.parse(line));

export class Scene {
  servers = [];
  edges = [];
  writers = [];

  async start(folder, { natsServer, linesPerSecond, lease }) {
    this.servers = (await planServers(natsServer, folder, 3)).map((server) => server.start());
    const { connection } = await reach(this.servers);
    this.version = connection.info.version;
    await connection.close();
    const logs = new Map();
    for (const name of ['edge-1', 'edge-2']) {
      for (let index = 0; index < LOGS_PER_EDGE; index++)
        logs.set(`${name}-${index}`, join(folder, name, `logs/${index}.log`));
      this.edges.push(
        edge(join(folder, name), this.servers, { paths: ['logs/*.log'], partitions: 6, replicas: 3 }).start(),
      );
    }
    for (const name of ['writer-1', 'writer-2', 'writer-3'])
      this.writers.push(writer(join(folder, name), this.servers, { group: 'writers', lease }).start());
    this.load = new Load(logs, linesPerSecond);
    this.tally = new Tally(
      this.load,
      this.writers.map(({ output }) => output),
    );
    await this.balanced();
  }

  /** Waits until each writer says that it has its third. */
  balanced() {
    const hasShare = (member) =>
      /has 2 of 6 .* one of 3/.test(
        eventsOf(member).findLast(
          ({ event, pid }) => event === 'rebalanced' && (pid ?? member.child.pid) === member.child.pid,
        )?.msg,
      );
    return eventually('the writers to share the partitions', () => this.writers.every(hasShare), SETTLE_MS);
  }

  /** Waits until a line that is written from now on has come through from every log. */
  flowing(limitMs = SETTLE_MS) {
    const next = [...this.load.written];
    const hasCome = ([name, first]) => {
      for (let number = this.load.written.get(name); number >= first; number--)
        if (this.tally.has(name, number)) return true;
      return false;
    };
    return eventually('new lines from every log', () => this.tally.catchUp() && next.every(hasCome), limitMs);
  }

  /** Ends the load, lets everything drain, and counts. */
  async finish() {
    this.load.stop();
    // What has not come by then is counted as lost.
    await eventually('the last lines', () => this.tally.catchUp().lost === 0, SETTLE_MS).catch(() => {});
    for (const nodes of [this.edges, this.writers])
      await Promise.all(nodes.map((each) => each.kill('SIGTERM')));
    return { ...this.tally.catchUp().counts, lost: this.tally.lost };
  }

  close() {
    this.load?.stop();
    return Promise.all([...this.edges, ...this.writers, ...this.servers].map((each) => each.kill()));
  }
}
