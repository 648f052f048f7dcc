import type { Dispatcher } from 'undici';
import { type Answer, type CloudRequest, send } from './cloud-request.ts';
import { Unreachable } from './unreachable.ts';

/** Only metadata is ever read, and a large manifest is some tens of megabytes. */
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

export async function exchange(client: Dispatcher, origin: string, request: CloudRequest): Promise<Answer> {
  try {
    return await send(client, origin, request, MAX_ANSWER_BYTES);
  } catch (cause) {
    throw new Unreachable(`No answer from ${origin}`, { cause });
  }
}

/** The region in one of Alibaba's host names, such as `oss-cn-hangzhou-internal` or `ap-southeast-1-vpc.dlf`. */
export function regionIn(url: string): string | undefined {
  return /(?:^|[.-])((?:cn|ap|us|eu|me|na|rus)-[a-z]+(?:-finance)?(?:-\d+)?)(?=[.-])/.exec(
    new URL(url).hostname,
  )?.[1];
}
