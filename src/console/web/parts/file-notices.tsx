import type { JSX } from 'preact';
import { formatPath } from '../../../platform/problems.ts';
import type { ShownProblem } from '../../api/config.ts';
import { post } from '../lib/api.ts';
import { baseName } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Notice } from './notice.tsx';

export function ProblemList({
  problems,
  withLines,
}: {
  problems: readonly ShownProblem[];
  withLines?: boolean;
}): JSX.Element {
  return (
    <ul>
      {problems.slice(0, 20).map(({ line, path, message }, index) => (
        <li key={index}>
          {withLines && `Line ${line}: `}
          {path.length > 0 && <code>{formatPath(path)}</code>} {message}
        </li>
      ))}
    </ul>
  );
}

/** Says when the file and the running service have drifted apart. */
export function FileNotices(): JSX.Element | null {
  const { config, status, canRun, refresh, tell } = useWorld();
  if (!config) return null;
  const name = baseName(config.file);
  if (config.problems.length > 0)
    return (
      <Notice tone="bad">
        <strong>{name} has mistakes.</strong> The last good configuration keeps running. Correct them in an
        editor to edit here again.
        <ProblemList problems={config.problems} withLines />
      </Notice>
    );
  if (config.isRunning) return null;
  const reload = (): void =>
    void post('reload')
      .then(
        () => tell('Reloaded.'),
        (error: Error) => tell(error.message, 'bad'),
      )
      .then(refresh);
  return (
    <Notice tone="warn" action={canRun && <button onClick={reload}>Reload</button>}>
      <strong>{name} has changed,</strong> and is not what is running.{' '}
      {status.reloadError && `The last reload was refused: ${status.reloadError}`}
    </Notice>
  );
}
