// A throwaway Ceph with its S3 gateway, in memory and on 127.0.0.1. Debian: radosgw, ceph-mon and ceph-osd.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return port;
}

/** Returns an account for it. The gateway answers some seconds later. */
export async function startCeph(folder, cleanUps) {
  const [id, osdId, monitor, gateway] = [
    randomUUID(),
    randomUUID(),
    `v2:127.0.0.1:${await freePort()}`,
    `127.0.0.1:${await freePort()}`,
  ];
  const made = (name) => (mkdirSync(join(folder, name)), join(folder, name));
  const settings = {
    fsid: id,
    mon_host: monitor,
    public_addr: '127.0.0.1',
    cluster_addr: '127.0.0.1',
    ms_bind_msgr1: false,
    ms_mon_client_mode: 'crc',
    auth_cluster_required: 'none',
    auth_service_required: 'none',
    auth_client_required: 'none',
    run_dir: made('run'),
    crash_dir: made('crash'),
    log_file: join(folder, '$name.log'),
    mon_cluster_log_file: join(folder, 'cluster.log'),
    mon_data: made('mon'),
    mon_data_avail_crit: 1,
    osd_data: made('osd'),
    osd_objectstore: 'memstore',
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 4,
    rgw_data: made('rgw'),
    rgw_frontends: `beast endpoint=${gateway}`,
    rgw_thread_pool_size: 16,
  };
  const env = { ...process.env, CEPH_CONF: join(folder, 'ceph.conf') };
  writeFileSync(
    env.CEPH_CONF,
    ['[global]', ...Object.entries(settings).map((pair) => pair.join(' = ')), ''].join('\n'),
  );
  const run = (program, ...args) => promisify(execFile)(program, args, { env, timeout: 90_000 });
  const serve = (program, ...args) => {
    const child = spawn(program, ['-f', ...args], { env, stdio: 'ignore' });
    const exited = once(child, 'close');
    cleanUps.push(() => (child.kill('SIGKILL'), exited));
  };

  const map = join(folder, 'monmap');
  await run('monmaptool', '--create', '--addv', 'a', `[${monitor}]`, '--fsid', id, map);
  await run('ceph-mon', '--mkfs', '-i', 'a', '--monmap', map);
  serve('ceph-mon', '-i', 'a', '--public-bind-addr', monitor);
  await run('ceph', 'osd', 'new', osdId);
  await run('ceph-osd', '-i', '0', '--mkfs', '--osd-uuid', osdId, '--no-mon-config');
  serve('ceph-osd', '-i', '0');
  const [accessKeyId, secretAccessKey] = ['trial', randomUUID()];
  await run(
    'radosgw-admin',
    'user',
    'create',
    '--uid=trial',
    '--display-name=trial',
    `--access-key=${accessKeyId}`,
    `--secret=${secretAccessKey}`,
  );
  serve('radosgw');
  return { type: 's3', endpoint: `http://${gateway}`, region: 'us-east-1', accessKeyId, secretAccessKey };
}
