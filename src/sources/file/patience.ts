// How long the file source waits before it believes what it sees.

/** The longest that new bytes can go unnoticed when no notification comes. */
export const SCAN_INTERVAL_MS = 4900;

/** A file that seems to have shrunk, or to hold zeros, may be a network share catching up. */
export const LOOK_AGAIN_MS = 5000;

/** When a file moved while a scan looked at it. */
export const LOOK_SOON_MS = 15;

/** A scan can run between the steps of a rotation, so a log is never given up on the word of one. */
export const SECOND_LOOK_MS = 200;

/** A file that changed this recently may be rotated while a scan decides about it. */
export const BUSY_MS = 10_000;

/** A rotated or deleted file that stays unchanged this long is taken to be finished, unless a writer has it open. */
export const ROTATED_QUIET_MS = 2000;

/** A writer that holds a rotated file open but writes nothing for this long has moved on. */
export const ROTATED_WRITER_MS = 30_000;

/** A gzipped file that stays unfinished this long never will be finished. */
export const UNFINISHED_GZIP_MS = 60_000;

/** A copy may be followed by the truncation of its original for this long. */
export const FRESH_COPY_MS = 60_000;
