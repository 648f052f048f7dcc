// Builds the console's pages into dist/web/. It is run from the root of the checkout.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';

const WEB = 'src/console/web';

/** Returns the ids of the modules that went in, for their licences. */
export async function buildConsole(): Promise<string[]> {
  const { output } = await build({
    input: `${WEB}/main.tsx`,
    platform: 'browser',
    tsconfig: `${WEB}/tsconfig.json`,
    output: { file: 'dist/web/app.js', format: 'esm', minify: true, comments: false },
  });
  const sheets = [
    'node_modules/uplot/dist/uPlot.min.css',
    ...readdirSync(`${WEB}/styles`)
      .sort()
      .map((name) => `${WEB}/styles/${name}`),
  ];
  writeFileSync('dist/web/app.css', sheets.map((path) => readFileSync(path, 'utf8')).join('\n'));
  for (const name of ['index.html', 'icon.svg']) copyFileSync(`${WEB}/${name}`, `dist/web/${name}`);
  return output[0].moduleIds;
}
