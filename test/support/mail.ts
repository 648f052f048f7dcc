import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

/** A real SMTP server on loopback, with the account that reaches it. */
export async function startMailServer(space, options = {}) {
  const mails = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData(stream, { envelope, user }, done) {
      void text(stream).then((raw) => {
        mails.push({
          to: envelope.rcptTo.map(({ address }) => address),
          user,
          raw: raw.replaceAll('=\r\n', ''),
        });
        done();
      });
    },
    ...options,
  });
  await once(server.on('error', () => {}).listen(0, '127.0.0.1'), 'listening');
  space.cleanUps.push(() => server.close());
  return { mails, account: { type: 'smtp', host: '127.0.0.1', port: server.server.address().port } };
}
