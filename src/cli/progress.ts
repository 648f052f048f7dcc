import { formatSize } from '../platform/units.ts';

const INTERVAL_MS = 200;

/** On a terminal, shows a bar of bytes until the function that it returns is called. */
export async function showProgress(
  measure: () => Promise<{ done: number; total: number }>,
): Promise<() => void> {
  if (!process.stderr.isTTY) return () => {};
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    format: '{bar} {percentage}% | {size}',
    clearOnComplete: true,
    linewrap: true,
  });
  const update = ({ done, total }: { done: number; total: number }): void => {
    bar.setTotal(Math.max(total, done, 1));
    bar.update(done, { size: formatSize(done) });
  };
  bar.start(1, 0, { size: formatSize(0) });
  const timer = setInterval(() => void measure().then(update, () => {}), INTERVAL_MS);
  return () => {
    clearInterval(timer);
    bar.stop();
  };
}
