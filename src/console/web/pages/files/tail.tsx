import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { LiveLines } from '../../../../appenders/file/reading/live-lines.ts';
import type { FileListing } from '../../../../service/output-files.ts';
import { Select } from '../../forms/controls.tsx';
import { TYPING, useAnswer } from '../../lib/answers.ts';
import { get, urlOf } from '../../lib/api.ts';
import { plural } from '../../lib/format.ts';
import { Icon } from '../../parts/icon.tsx';
import { Card } from '../../parts/layout.tsx';
import { Badge, Notice } from '../../parts/notice.tsx';

const FIRST_LINES = 200;
const FIRST_LINES_FILTERED = 1000;
const MOST_KEPT = 5000;
const MOST_SHOWN = 300;
const PAINT_MS = 150;
const RETRY_MS = 2000;

/** With no text, it marks a gap. */
interface Line {
  readonly id: number;
  readonly text?: string;
}

interface Stream {
  readonly lines: readonly Line[];
  readonly isLive: boolean;
  readonly error?: string | undefined;
}

function useStream(appender: string, route: string, filter: string): Stream {
  const [stream, setStream] = useState<Stream>({ lines: [], isLive: false });
  useEffect(() => {
    let latest = stream;
    let [nextId, painting, retrying] = [0, 0, 0];
    let source: EventSource | undefined;
    const update = (change: Partial<Stream>): void => {
      latest = { ...latest, ...change };
      painting ||= window.setTimeout(() => {
        painting = 0;
        setStream(latest);
      }, PAINT_MS);
    };
    const connect = (): void => {
      // A browser has only six connections to a host, so a tab that is out of sight gives up its own.
      source?.close();
      if (document.hidden) return update({ isLive: false });
      const wanted = {
        lines: filter ? FIRST_LINES_FILTERED : FIRST_LINES,
        ...(route && { route }),
        ...(filter && { filter }),
      };
      source = new EventSource(urlOf(`files/${appender}/tail`, wanted));
      // Each connection begins with the last lines again.
      source.addEventListener('open', () => update({ lines: [], isLive: true }));
      source.addEventListener('error', () => {
        update({ isLive: false });
        if (source?.readyState === EventSource.CLOSED) retrying = window.setTimeout(connect, RETRY_MS);
      });
      source.addEventListener('message', ({ data }: MessageEvent<string>) => {
        const event = JSON.parse(data) as LiveLines | { error: string };
        if ('error' in event) return update(event);
        if ('skipped' in event && latest.lines.length > 0 && latest.lines.at(-1)?.text === undefined) return;
        const added =
          'lines' in event ? event.lines.map((text) => ({ id: nextId++, text })) : [{ id: nextId++ }];
        update({ lines: [...latest.lines, ...added].slice(-MOST_KEPT), error: undefined });
      });
    };
    retrying = window.setTimeout(connect, filter ? TYPING.afterMs : 0);
    document.addEventListener('visibilitychange', connect);
    return () => {
      source?.close();
      document.removeEventListener('visibilitychange', connect);
      for (const timer of [painting, retrying]) clearTimeout(timer);
    };
  }, [route, filter]);
  return stream;
}

function marked(text: string, filter: RegExp | undefined): ComponentChildren {
  return filter
    ? text.split(filter).map((part, index) => (index % 2 === 0 ? part : <mark key={index}>{part}</mark>))
    : text;
}

function rowOf({ id, text }: Line, filter: RegExp | undefined): JSX.Element {
  if (text === undefined)
    return (
      <div key={id} class="gap">
        Lines came faster than can be shown, so some are skipped here. The files have them all.
      </div>
    );
  const level = /\b(?:(ERROR|FATAL|SEVERE)|WARN(?:ING)?)\b/.exec(text.slice(0, 200));
  return (
    <div key={id} class={level ? (level[1] ? 'error' : 'warning') : undefined}>
      {marked(text, filter)}
    </div>
  );
}

export function Tail({ appender }: { appender: string }): JSX.Element {
  const [frozen, setFrozen] = useState<readonly Line[]>();
  const [wanted, setWanted] = useState('');
  const [route, setRoute] = useState('');
  const { lines, isLive, error } = useStream(appender, route, wanted);
  const listing = useAnswer(() => get<FileListing>(`files/${appender}`, { limit: 1 }), appender, {
    everyMs: 10_000,
  });
  const routes = listing.value?.routes.filter(Boolean) ?? [];
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const source = frozen ?? lines;

  const rows = useMemo(() => {
    const filter =
      wanted === ''
        ? undefined
        : new RegExp(`(${wanted.replaceAll(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`)})`, 'i');
    const matching = filter ? source.filter(({ text }) => text === undefined || filter.test(text)) : source;
    return matching.slice(-MOST_SHOWN).map((line) => rowOf(line, filter));
  }, [source, wanted]);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current!.scrollTop = box.current!.scrollHeight;
  }, [rows]);

  const toggle = (): void => {
    isAtEnd.current = true;
    setFrozen(frozen ? undefined : lines);
  };
  const waiting = frozen ? (lines.at(-1)?.id ?? -1) - (frozen.at(-1)?.id ?? -1) : 0;
  const badge = frozen ? (
    <Badge tone="warn">Paused{waiting > 0 && `, ${plural(waiting, 'new line')}`}</Badge>
  ) : (
    <Badge tone={isLive ? 'ok' : 'off'}>{isLive ? 'Live' : 'Connecting'}</Badge>
  );
  const actions = (
    <>
      {routes.length > 0 && (
        <Select aria-label="Route" none="All routes" value={route} choices={routes} onChoose={setRoute} />
      )}
      <input
        type="search"
        aria-label="Filter"
        placeholder="Filter"
        value={wanted}
        onInput={(event) => setWanted(event.currentTarget.value)}
      />
      <button onClick={toggle}>
        <Icon name={frozen ? 'play' : 'pause'} /> {frozen ? 'Resume' : 'Pause'}
      </button>
    </>
  );
  return (
    <Card title="Live tail" badge={badge} actions={actions}>
      {error && <Notice tone="bad">{error}</Notice>}
      <div
        ref={box}
        class="log tail"
        role="log"
        aria-live="off"
        aria-label="Lines"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          (isAtEnd.current = scrollHeight - scrollTop - clientHeight < 30)
        }
      >
        {rows}
        {rows.length === 0 && (
          <div class="gap">{wanted ? 'No recent line has that.' : 'Waiting for the first line.'}</div>
        )}
      </div>
    </Card>
  );
}
