// Which libraries go into the bundles.
import manifest from '../package.json' with { type: 'json' };

/** Libraries that a start would otherwise wait for, and those of the console's pages. */
const BUNDLED_LIBRARIES = new Set([
  '@eslint-community/regexpp',
  '@exodus/bytes',
  'commander',
  'croner',
  'diff',
  'hyparquet',
  'hyparquet-writer',
  'leven',
  'picomatch',
  'pino',
  'preact',
  'rotating-file-stream',
  'shlex',
  'uplot',
  'yaml',
  'zod',
]);

/** These load from node_modules, when they are first used. */
export const EXTERNAL_LIBRARIES = new Set(Object.keys(manifest.dependencies)).difference(BUNDLED_LIBRARIES);
