// `npm run package [-- FOLDER]`: an archive for Linux hosts that have no Node.
//
// It is not a single file. Node can load threads and add-ons from inside an executable only through its virtual file
// system, which is experimental, intercepts every call on users' files, and breaks `fs.writev`.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempDisposableSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import { EXTERNAL_LIBRARIES } from './libraries.ts';

const NAME = `skidway-${manifest.version}-${process.platform}-${process.arch}`;
const output = resolve(process.argv[2] ?? 'release');

/** The folders of the libraries that are not bundled, and of all that they depend on. Each has its licence in it. */
function libraryFolders(): string[] {
  const selector = [...EXTERNAL_LIBRARIES]
    .flatMap((name) => [`:root > #${name}`, `:root > #${name} *`])
    .join(', ');
  const found = execFileSync('npm', ['query', selector], { encoding: 'utf8', maxBuffer: 2 ** 28 });
  return (JSON.parse(found) as { location: string }[]).map(({ location }) => location);
}

/** The command is Node itself, made to load the build that lies beside it. So it needs no shell, and a link to it works. */
function buildCommand(path: string, scratch: string): void {
  const [main, config] = [join(scratch, 'main.cjs'), join(scratch, 'sea.json')];
  writeFileSync(main, "require('node:module').createRequire(process.execPath)('./dist/skidway.cjs');\n");
  writeFileSync(config, JSON.stringify({ main, output: path, disableExperimentalSEAWarning: true }));
  execFileSync(process.execPath, ['--build-sea', config]);
}

using scratch = mkdtempDisposableSync(join(tmpdir(), 'skidway-package-'));
const folder = join(output, NAME);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const path of ['package.json', 'README.md', 'LICENSE', ...manifest.files, ...libraryFolders()])
  cpSync(path, join(folder, path), { recursive: true });
buildCommand(join(folder, 'skidway'), scratch.path);
writeFileSync(
  join(folder, 'NODE-LICENSE.txt'),
  `The command holds Node.js, whose licences are at https://github.com/nodejs/node/blob/${process.version}/LICENSE\n`,
);
execFileSync('tar', ['--create', '--gzip', '--owner=0', '--group=0', '--file', `${NAME}.tar.gz`, NAME], {
  cwd: output,
});
console.log(`${folder}.tar.gz`);
