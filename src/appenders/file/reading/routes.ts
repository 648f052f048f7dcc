import { type LogFile, routeName } from '../../../archives/log-files.ts';
import { UsageError } from '../../../platform/errors.ts';
import picomatch from 'picomatch';

/** Chooses routes by their values joined with `/`, or by globs over those. With none wanted, all are chosen. */
export function routeSelector(wanted: readonly string[]): (route: string) => boolean {
  const globs = wanted.filter((glob) => glob !== '');
  const matches = globs.length > 0 ? picomatch(globs, { dot: true, bash: true }) : undefined;
  return (route) =>
    wanted.length === 0 ||
    wanted.includes(route) ||
    wanted.includes(routeName(route)) ||
    matches?.(routeName(route)) === true;
}

export function routesOf(files: readonly LogFile[]): string[] {
  return [...new Set(files.map(({ route }) => routeName(route)))].sort();
}

/** A route that has no files is most likely a typo. */
export function requireRoutes(wanted: readonly string[], files: readonly LogFile[], owner: string): void {
  const known = routesOf(files).filter((name) => name !== '');
  const unknown = wanted.find((name) => !files.map(({ route }) => route).some(routeSelector([name])));
  if (unknown === undefined) return;
  const shown = known.length > 50 ? [...known.slice(0, 50), `and ${known.length - 50} more`] : known;
  throw new UsageError(
    `${owner} has no route "${unknown}". ${known.length > 0 ? `There are: ${shown.join(', ')}.` : 'There are none.'}`,
  );
}
