// What `status` says of a file appender beside its lag.
import { loadCatalogue } from '../../../archives/catalogue-files.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import type { Details } from '../../../pipeline/figures.ts';
import type { Settings } from '../settings.ts';
import { roomOf } from '../writing/disk-budget.ts';

export interface UploadProgress {
  readonly waiting: number;
  readonly waitingBytes: number;
  readonly oldestWaitingMs: number | undefined;
  readonly lastUploadMs: number | undefined;
}

export function uploadProgressOf(catalogue: Catalogue): UploadProgress {
  let [waiting, waitingBytes, oldestWaitingMs, lastUploadMs] = [0, 0, Infinity, 0];
  for (const { upload, local, bytes, modifiedMs } of catalogue.records.values()) {
    if (upload) lastUploadMs = Math.max(lastUploadMs, upload.timeMs);
    else if (!local)
      [waiting, waitingBytes, oldestWaitingMs] = [
        waiting + 1,
        waitingBytes + bytes,
        Math.min(oldestWaitingMs, modifiedMs),
      ];
  }
  return {
    waiting,
    waitingBytes,
    oldestWaitingMs: waiting > 0 ? oldestWaitingMs : undefined,
    lastUploadMs: lastUploadMs || undefined,
  };
}

const timeOf = (ms: number | undefined): string | null =>
  ms === undefined ? null : new Date(ms).toISOString();

export function detailsOf(settings: Settings): Details {
  const { freeBytes, minFreeBytes } = roomOf(settings);
  const room: Details = freeBytes < Infinity ? { freeBytes, minFreeBytes: Math.round(minFreeBytes) } : {};
  if (!settings.options.upload) return room;
  const progress = uploadProgressOf(
    settings.memory.catalogue ?? loadCatalogue(settings.outputFolder).catalogue,
  );
  return {
    ...room,
    uploadsWaiting: progress.waiting,
    uploadLagBytes: progress.waitingBytes,
    oldestUploadWaiting: timeOf(progress.oldestWaitingMs),
    lastUpload: timeOf(progress.lastUploadMs),
  };
}
