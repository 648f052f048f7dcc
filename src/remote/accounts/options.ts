import * as z from 'zod';
import { existAccount, webdavAccount } from './options/collections.ts';
import { agentAccount, localAccount, sftpAccount } from './options/hosts.ts';
import { catalogAccount, ossAccount, s3Account } from './options/lake.ts';
import { natsAccount } from './options/nats.ts';
import { slsAccount } from './options/sls.ts';
import { smtpAccount } from './options/smtp.ts';

export const accountOptions = z.discriminatedUnion('type', [
  localAccount,
  agentAccount,
  sftpAccount,
  existAccount,
  webdavAccount,
  smtpAccount,
  slsAccount,
  s3Account,
  ossAccount,
  catalogAccount,
  natsAccount,
]);

export type Account = z.output<typeof accountOptions>;
