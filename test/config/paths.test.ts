import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { folderWith, load, problemsIn, withAppender } from './support.ts';

test('~ is the home folder and stray spaces go, in paths and nowhere else', async () => {
  const home = folderWith({ note: 'from home', 'step.js': 'export default () => {};' });
  vi.stubEnv('HOME', home);
  onTestFinished(() => vi.unstubAllEnvs());
  const config = await load(`stateDir: ~/state
sources: { app: { type: file, paths: [' ~/logs/*.log ', '~old.log'], description: '\${file:~/note}' } }
flows: { own: [{ module: ~/step.js }, { set: { path: '~/kept' } }] }
forwarders:
  f:
    sources: app
    appenders:
      a: { type: file, fileName: 'out/app.log ', filePattern: ' ', layout: '~/%m ' }
      b: { type: module, module: ~/own.js, options: { path: '~/$HOME ' } }`);
  expect(config).toMatchObject({
    stateDir: `${home}/state`,
    sources: { app: { paths: [`${home}/logs/*.log`, '~old.log'], description: 'from home' } },
  });
  expect(JSON.stringify(config.flows)).toContain(`${home}/step.js`);
  expect(JSON.stringify(config.flows)).toContain('~/kept');
  expect(config.forwarders.f.appenders).toMatchObject({
    a: { fileName: 'out/app.log', filePattern: undefined, layout: '~/%m ' },
    b: { module: `${home}/own.js`, options: { path: '~/$HOME ' } },
  });
});

test.each([
  [withAppender().replace('out/', '$HOME/'), '"$HOME"'],
  [withAppender().replace('app.log]', '/var/$APP_NAME/a.log]'), '"$APP_NAME"'],
  ['syncTasks:\n  t:\n    type: mirror\n    path: ${DIR}/t.xml', '"${DIR}"'],
])("the shell's variable in a path is refused: %j", async (yaml, variable) => {
  expect(await problemsIn(yaml)).toContainEqual(expect.stringContaining(`${variable} is not a reference`));
});

test('a configuration with the other ending is pointed out', async () => {
  const folder = folderWith({ 'skidway.yml': '' });
  await expect(loadConfig(join(folder, 'skidway.yaml'))).rejects.toThrow(`there is ${folder}/skidway.yml`);
});
