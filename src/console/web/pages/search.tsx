// The search is in the page's address, so that a link to it can be shared.
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Hit } from '../../../service/search.ts';
import { urlOf } from '../lib/api.ts';
import { baseName } from '../lib/format.ts';
import { goTo } from '../lib/place.ts';
import { useWorld } from '../lib/world.ts';
import { Card, PageHead } from '../parts/layout.tsx';
import { Notice } from '../parts/notice.tsx';

const MOST_MATCHES = 500;
const SWITCHES = {
  regex: 'Regex',
  ignoreCase: 'Ignore case',
  word: 'Whole words',
  records: 'Whole records',
  reverse: 'Newest first',
};
const TEXTS = [
  ['since', 'Since', '2h, or 2026-03-02T08:00Z'],
  ['until', 'Until', 'Now'],
  ['route', 'Route', 'All; a value or a glob'],
  ['context', 'Lines of context', '0'],
] as const;

interface Results {
  readonly hits: readonly Hit[];
  readonly errors: readonly string[];
  readonly state: 'running' | 'done' | 'cancelled' | 'failed';
  readonly progress?: { done: number; total: number };
  readonly matches?: number;
}

type Event = Partial<Pick<Results, 'hits' | 'progress' | 'matches'> & { error: string }>;

async function follow(query: string, signal: AbortSignal, take: (event: Event) => void): Promise<void> {
  const response = await fetch(`${urlOf('search')}?${query}&limit=${MOST_MATCHES}`, { signal });
  if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', next; !(next = await reader.read()).done;) {
    const lines = (rest + next.value).split('\n');
    rest = lines.pop()!;
    for (const line of lines) take(JSON.parse(line) as Event);
  }
}

function useResults(query: string, turn: number): [Results | undefined, () => void] {
  const [results, setResults] = useState<Results>();
  const ending = useRef<AbortController | undefined>(undefined);
  useEffect(() => {
    if (query === '') return setResults(undefined);
    const own = (ending.current = new AbortController());
    let latest: Results = { hits: [], errors: [], state: 'running' };
    const update = (change: Partial<Results>): void => {
      latest = { ...latest, ...change };
      if (ending.current === own) setResults(latest);
    };
    const take = ({ hits = [], error, ...rest }: Event): void =>
      update({
        ...rest,
        hits: [...latest.hits, ...hits],
        errors: error ? [...latest.errors, error] : latest.errors,
      });
    update({});
    follow(query, own.signal, take).then(
      () => update({ state: latest.matches === undefined ? 'failed' : 'done' }),
      (error: Error) =>
        update(
          own.signal.aborted
            ? { state: 'cancelled' }
            : { state: 'failed', errors: [...latest.errors, error.message] },
        ),
    );
    return () => own.abort();
  }, [query, turn]);
  return [results, () => ending.current?.abort()];
}

function summaryOf({ state, hits, progress }: Results): string {
  const count = hits.filter(({ isContext }) => !isContext).length;
  const found = count === 1 ? '1 match' : `${count} matches`;
  if (state === 'running')
    return `${found} so far${progress?.total ? `, in ${Math.floor((100 * progress.done) / progress.total)}% of the files` : ''}.`;
  if (state !== 'done') return `${found} before it ${state === 'failed' ? 'failed' : 'was cancelled'}.`;
  return count >= MOST_MATCHES ? `The first ${found}. Narrow the search to see others.` : `${found}.`;
}

function Hits({ hits, hasContext }: { hits: readonly Hit[]; hasContext: boolean }): JSX.Element {
  return (
    <div class="log hits" role="log" aria-label="Matches" tabIndex={0}>
      {hits.map(({ archive, appender, route, text, isContext, isAfterGap }, index) => (
        <div key={index}>
          {archive === hits[index - 1]?.archive ? (
            hasContext && isAfterGap && <div class="muted">…</div>
          ) : (
            <h3>{[appender, route, baseName(archive)].filter(Boolean).join(' · ')}</h3>
          )}
          <div class={isContext ? 'folded muted' : 'folded'}>{text}</div>
        </div>
      ))}
    </div>
  );
}

export function SearchPage({ place: [query = ''] }: { place: string[] }): JSX.Element {
  const appenders = useWorld().status.appenders.filter(({ type }) => type === 'file');
  const [turn, setTurn] = useState(0);
  const [results, cancel] = useResults(query, turn);
  const asked = new URLSearchParams(query);
  const submit = (form: HTMLFormElement): void => {
    const filled = [...new FormData(form)].filter(
      (pair): pair is [string, string] => typeof pair[1] === 'string' && pair[1] !== '',
    );
    const next = new URLSearchParams(filled).toString();
    if (next === query) setTurn(turn + 1);
    else goTo('search', next);
  };
  return (
    <>
      <PageHead title="Search" note="Live files and archives, here or uploaded." />
      <form
        key={query}
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <div class="fields">
          <div class="field wide">
            <label for="pattern">Pattern</label>
            <input
              id="pattern"
              name="pattern"
              class="mono"
              required
              defaultValue={asked.get('pattern') ?? ''}
            />
          </div>
          {TEXTS.map(([name, label, placeholder]) => (
            <div key={name} class="field">
              <label for={name}>{label}</label>
              <input id={name} name={name} placeholder={placeholder} defaultValue={asked.get(name) ?? ''} />
            </div>
          ))}
        </div>
        <div class="search-switches">
          {Object.entries(SWITCHES).map(([name, label]) => (
            <label key={name}>
              <input type="checkbox" name={name} value="true" defaultChecked={asked.has(name)} /> {label}
            </label>
          ))}
          {appenders.length > 1 &&
            appenders.map(({ name }) => (
              <label key={name}>
                <input
                  type="checkbox"
                  name="target"
                  value={name}
                  defaultChecked={asked.getAll('target').includes(name)}
                />{' '}
                Only {name}
              </label>
            ))}
          <button class="primary">Search</button>
        </div>
      </form>
      {results && (
        <Card
          title="Results"
          note={summaryOf(results)}
          actions={results.state === 'running' && <button onClick={cancel}>Cancel</button>}
        >
          {results.errors.map((error) => (
            <Notice key={error} tone="bad">
              {error}
            </Notice>
          ))}
          {results.hits.length > 0 && (
            <Hits hits={results.hits} hasContext={Number(asked.get('context')) > 0} />
          )}
        </Card>
      )}
    </>
  );
}
