// Options that many accounts and their users share.
import * as z from 'zod';
import { checkedBy, commonOptions } from '../../../platform/options.ts';

export const accountBasics = { description: commonOptions.description };

/** A password, token or key. The console never shows one, and no message may quote it. */
export const secret = z.string().min(1).meta({ writeOnly: true });

export const httpUrl = checkedBy((text) => {
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new Error('write an address that starts with http:// or https://');
  if (url.username || url.password) throw new Error('give the user and password in options of their own');
});

export const trustedCertificates = z
  .string()
  .optional()
  .describe("A PEM file with the certificates to trust, in place of the system's.");

/** The name of an account of one of these types. Loading a configuration checks it, at any depth of a component. */
export function accountName(...types: string[]): z.ZodString {
  return z.string().meta({ accountTypes: types });
}
