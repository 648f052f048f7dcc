// What a task knows that neither the directory nor the server can tell: which bytes each document was made from.
import type { Model } from '../../storage/journal.ts';

export interface Known {
  /** The file's stamp, unless it was too fresh to go by. */
  readonly stamp?: string | undefined;
  readonly hash: string;
  /** False for a document that was found newer than its file, and left alone. */
  readonly wasSent: boolean;
  /** The document's time when it was first listed, by the server's clock. */
  readonly serverMs?: number | undefined;
}

export type LedgerEntry =
  /** What is known of one collection says nothing of another. */
  | { readonly t: 'address'; readonly address: string }
  /** Saved before any upload, since one that is cut short can leave a torn document that looks newer than its file. */
  | { readonly t: 'owed'; readonly paths: readonly string[] }
  | { readonly t: 'known'; readonly files: readonly (readonly [string, Known])[] }
  | { readonly t: 'forgotten'; readonly paths: readonly string[] }
  /** The collection's size when a large removal first came up. Uploads since then must not make it look small. */
  | { readonly t: 'held'; readonly documents: number | undefined }
  | { readonly t: 'cache'; readonly isStale: boolean };

export class Ledger implements Model<LedgerEntry> {
  address = '';
  readonly known = new Map<string, Known>();
  readonly owed = new Set<string>();
  heldAtDocuments: number | undefined;
  isCacheStale = false;

  apply(entry: LedgerEntry): void {
    switch (entry.t) {
      case 'address':
        this.address = entry.address;
        this.known.clear();
        this.owed.clear();
        this.heldAtDocuments = undefined;
        this.isCacheStale = false;
        break;
      case 'owed':
        for (const path of entry.paths) {
          this.known.delete(path);
          this.owed.add(path);
        }
        break;
      case 'known':
        for (const [path, known] of entry.files) {
          this.known.set(path, known);
          this.owed.delete(path);
        }
        break;
      case 'forgotten':
        for (const path of entry.paths) {
          this.known.delete(path);
          this.owed.delete(path);
        }
        break;
      case 'held':
        this.heldAtDocuments = entry.documents;
        break;
      case 'cache':
        this.isCacheStale = entry.isStale;
    }
  }

  snapshot(): LedgerEntry[] {
    return [
      { t: 'address', address: this.address },
      { t: 'owed', paths: [...this.owed] },
      { t: 'known', files: [...this.known] },
      { t: 'held', documents: this.heldAtDocuments },
      { t: 'cache', isStale: this.isCacheStale },
    ];
  }
}
