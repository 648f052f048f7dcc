import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { accountOptions } from '../../src/remote/accounts/options.ts';
import { Connection } from '../../src/sync/collection/targets/connection.ts';

test('a server that wants Digest is not taken for one that dislikes the password', async () => {
  await using server = createServer((_, response) =>
    response.writeHead(401, { 'www-authenticate': 'Digest realm="Basic things"' }).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const account = {
    type: 'webdav',
    url: `http://127.0.0.1:${server.address().port}/`,
    username: 'a',
    password: 'b',
  };
  const connection = new Connection(accountOptions.parse(account), '.');
  await expect(connection.send({ method: 'GET', path: '/' })).rejects.toThrow('wants Digest authentication');
  await connection.close();
});
