import { randomUUID } from 'node:crypto';
import type { Clock } from '../../../platform/clock.ts';
import { codeOf, UsageError } from '../../../platform/errors.ts';
import type { Answer } from '../../../remote/cloud-request.ts';
import { type BucketFolder, bucketFolderOf } from '../../../remote/objects/address.ts';
import { ObjectClient } from '../../../remote/objects/client.ts';
import { type ObjectAccount, type ObjectCall, textIn, xmlOf } from '../../../remote/objects/request.ts';
import type { Listed, Storage } from '../storage.ts';

/** Makes a call with whatever keys are current. */
export type Caller = (call: ObjectCall) => Promise<Answer>;

export interface RemoteContext {
  readonly baseDir: string;
  readonly clock: Clock;
}

export function openObjectStorage(
  account: ObjectAccount,
  warehouse: string,
  context: RemoteContext,
): Storage & { close(): Promise<void> } {
  const folder = bucketFolderOf(warehouse);
  if (folder?.type !== account.type)
    throw new UsageError(
      `With an ${account.type} account, write ${account.type}://BUCKET/PREFIX in place of ${warehouse}`,
    );
  const client = new ObjectClient(account, context);
  return Object.assign(new ObjectStorage(folder, (call) => client.call(call)), {
    close: () => client.close(),
  });
}

export class ObjectStorage implements Storage {
  readonly location: string;
  readonly #folder: BucketFolder;
  readonly #caller: Caller;
  #exclusivityCheck: Promise<void> | undefined;

  constructor(folder: BucketFolder, caller: Caller) {
    this.location = `${folder.type}://${folder.bucket}/${folder.prefix}`.slice(0, -1);
    this.#folder = folder;
    this.#caller = caller;
  }

  async read(path: string): Promise<Buffer | undefined> {
    return (await unless(['NoSuchKey'], this.#call(path, { method: 'GET' })))?.body;
  }

  async write(path: string, body: Uint8Array): Promise<void> {
    await this.#call(path, { method: 'PUT', body });
  }

  async create(path: string, body: Uint8Array): Promise<boolean> {
    await (this.#exclusivityCheck ??= this.#checkExclusive(path).catch((error: unknown) => {
      this.#exclusivityCheck = undefined;
      throw error;
    }));
    return this.#create(path, body);
  }

  async list(folder: string): Promise<Listed[]> {
    const { bucket } = this.#folder;
    const prefix = this.#folder.prefix + (folder && `${folder}/`);
    const found: Listed[] = [];
    for (let token: string | undefined = ''; token !== undefined;) {
      const query = {
        'list-type': '2',
        prefix,
        delimiter: '/',
        'max-keys': '1000',
        ...(token && { 'continuation-token': token }),
      };
      const page = xmlOf(await this.#caller({ method: 'GET', bucket, query }));
      const hasMore = textIn(page, 'IsTruncated') === 'true';
      const next: string | undefined = hasMore ? textIn(page, 'NextContinuationToken') : undefined;
      if (page?.name !== 'ListBucketResult' || (hasMore && (!next || next === token)))
        throw new Error(
          `The listing of ${this.location}/${folder} cannot be read. Check the account's endpoint`,
        );
      for (const entry of page.children) {
        const isFolder = entry.name === 'CommonPrefixes';
        const name = textIn(entry, isFolder ? 'Prefix' : 'Key')?.slice(
          prefix.length,
          isFolder ? -1 : undefined,
        );
        // An object with the folder's own name is how consoles show an empty folder.
        if (name) found.push({ name, isFolder });
      }
      token = next;
    }
    return found;
  }

  async delete(path: string): Promise<void> {
    await unless(['NoSuchKey'], this.#call(path, { method: 'DELETE' }));
  }

  async #create(path: string, body: Uint8Array): Promise<boolean> {
    const writing = this.#call(path, { method: 'PUT', body, mustBeNew: true });
    return (await unless(['PreconditionFailed', 'FileAlreadyExists'], writing)) !== undefined;
  }

  /**
   * Some servers, and OSS in a bucket with versioning, overwrite without a word, and one writer would then erase the
   * commit of another. The trial is made beside the file, where the key is sure to be allowed.
   */
  async #checkExclusive(beside: string): Promise<void> {
    const path = beside.replace(/[^/]*$/, `.${randomUUID()}.tmp`);
    const body = Buffer.from('trial');
    let overwrites: boolean;
    try {
      await this.#create(path, body);
      overwrites = await this.#create(path, body);
    } finally {
      // It is hidden from every reader of the table, so it does no harm if it stays.
      await this.delete(path).catch(() => {});
    }
    if (!overwrites) return;
    const advice =
      this.#folder.type === 'oss'
        ? 'a bucket that has never had versioning'
        : 'a server that honours If-None-Match';
    throw new Error(
      `${this.location} overwrites a file when told not to, so commits could be lost. Use ${advice}, or a REST catalog`,
    );
  }

  #call(path: string, call: ObjectCall): Promise<Answer> {
    return this.#caller({ ...call, bucket: this.#folder.bucket, key: this.#folder.prefix + path });
  }
}

/** Gives nothing for a refusal with one of these codes. */
async function unless(codes: string[], answer: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}
