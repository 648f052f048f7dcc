// The options that the stream source and the stream appender share.
import * as z from 'zod';
import { accountName } from '../accounts/options/parts.ts';

export const natsName = z.string().regex(/^[\w-]{1,64}$/, 'use up to 64 letters, digits, "-" and "_"');

export const streamOptions = {
  account: accountName('nats').describe('The NATS servers.'),
  stream: natsName.describe('The name of the JetStream stream.'),
};
