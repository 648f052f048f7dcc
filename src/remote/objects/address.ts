/** A folder in a bucket. */
export interface BucketFolder {
  readonly type: 's3' | 'oss';
  readonly bucket: string;
  /** Empty, or ending in a slash. */
  readonly prefix: string;
}

/** The prefix is taken as it is written, with no escapes. */
export function bucketFolderOf(address: string): BucketFolder | undefined {
  const [, scheme, bucket, path = ''] = /^(s3a?|oss):\/\/([\w.-]+)(\/.*)?$/i.exec(address.trim()) ?? [];
  const parts = path.split('/').filter(Boolean);
  if (!scheme || parts.some((part) => part === '.' || part === '..')) return undefined;
  const type = scheme.toLowerCase() === 'oss' ? 'oss' : 's3';
  return { type, bucket: bucket!, prefix: parts.map((part) => `${part}/`).join('') };
}
