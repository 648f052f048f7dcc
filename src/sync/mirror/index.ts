import type { ConfigContext } from '../../pipeline/component.ts';
import type { TaskDefinition } from '../task.ts';
import { checkMirror, tryNodes } from './check.ts';
import { nodesOf } from './nodes.ts';
import type { MirrorTaskOptions } from './options.ts';
import { MirrorTask } from './task.ts';

export function defineMirrorTask(options: MirrorTaskOptions, setting: ConfigContext): TaskDefinition {
  const homes = nodesOf(options, setting).map(({ home }) => home);
  return {
    target: [options.repository, ...homes.sort()].join('\n'),
    create: (context) => new MirrorTask(options, setting, context),
    check: (checkReport, context) => checkMirror(options, setting, checkReport, context),
    connect: () => tryNodes(options, setting),
  };
}
