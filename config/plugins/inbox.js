// An appender plug-in that saves each record as a JSON file of its own.
//
// Plug-ins get records at least once. A record that comes again has the same id, so naming the file after the id
// makes the repeat replace the original.
import { mkdir, open, rename, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** @type {import('skidway').CreateAppenderPlugin} */
export default async function inbox(options, { baseDir }) {
  const folder = resolve(baseDir, options.folder);
  const temporary = join(folder, '.incoming');
  await mkdir(folder, { recursive: true });

  return {
    async write(records) {
      for (const { id, timestamp, level, message, origin } of records) {
        const entry = { time: new Date(timestamp), level, message, file: origin.path };
        // Readers never see half a file, because it gets its name when it is whole.
        await writeFile(temporary, `${JSON.stringify(entry)}\n`, { mode: 0o640, flush: true });
        await rename(temporary, join(folder, `${encodeURIComponent(id)}.json`));
      }
    },

    // Skidway moves its position only after this, so the new names must be on the disk by then.
    async flush() {
      const handle = await open(folder);
      await handle.sync().finally(() => handle.close());
    },
  };
}
