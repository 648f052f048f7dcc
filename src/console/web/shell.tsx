// The frame around every page, and what they all know of the service.
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ServiceStatus } from '../../service/status.ts';
import type { ShownConfig } from '../api/config.ts';
import type { Session } from '../api/session.ts';
import type { Schema } from './forms/schema.ts';
import { useAnswer } from './lib/answers.ts';
import { get, PATIENCE_MS } from './lib/api.ts';
import { linkTo, usePlace } from './lib/place.ts';
import { type World, WorldContext } from './lib/world.ts';
import { PAGES } from './pages/index.tsx';
import { FileNotices } from './parts/file-notices.tsx';
import { Icon } from './parts/icon.tsx';
import { Notice } from './parts/notice.tsx';

const THEMES = ['auto', 'light', 'dark'];
const TOLD_MS = 6000;

function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(() => localStorage.getItem('theme') ?? 'auto');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <button class="quiet" onClick={() => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]!)}>
      <Icon name="theme" /> <span>Theme: {theme}</span>
    </button>
  );
}

export function Shell({
  session,
  onSignOut,
}: {
  session: Session;
  onSignOut: () => Promise<void>;
}): JSX.Element {
  const [name = '', ...rest] = usePlace();
  const page = PAGES.find((each) => each.name === name) ?? PAGES[0]!;
  const status = useAnswer(
    () => get<ServiceStatus>('status', {}, AbortSignal.timeout(PATIENCE_MS)),
    'status',
    { everyMs: page.statusMs ?? 3000 },
  );
  const config = useAnswer(session.hasFile ? () => get<ShownConfig>('config') : undefined, page.name, {
    everyMs: 5000,
  });
  const schema = useAnswer(() => get<Schema>('schema'), status.error === undefined);
  const [told, setTold] = useState<{ message: string; tone: string }>();
  const main = useRef<HTMLElement>(null);
  const place = [page.name, ...rest].join('/');
  const firstPlace = useRef(place);

  useEffect(() => {
    const timer = setTimeout(() => setTold(undefined), TOLD_MS);
    return () => clearTimeout(timer);
  }, [told]);
  useEffect(() => {
    document.title = `${page.title} · Skidway on ${session.host}`;
    // As after following a link, the keyboard goes on from the top of the new page.
    if (place !== firstPlace.current) main.current?.focus({ preventScroll: true });
    firstPlace.current = '';
    scrollTo(0, 0);
  }, [place]);

  const isReady = !session.hasFile || config.value !== undefined || config.error !== undefined;
  const world: World | undefined =
    status.value && schema.value && isReady
      ? {
          status: status.value,
          isStale: status.error !== undefined,
          config: config.value,
          schema: schema.value,
          canRun: session.role === 'admin',
          canEdit: session.role === 'admin' && Boolean(config.value?.data),
          refresh: () => Promise.all([status.refresh(), config.refresh()]),
          tell: (message, tone = 'ok') => setTold({ message, tone }),
        }
      : undefined;
  const error = status.error ?? config.error;
  const signOut = (): void =>
    void onSignOut().catch(({ message }: Error) =>
      setTold({ message: `${message} You may still be signed in.`, tone: 'bad' }),
    );

  return (
    <div class="shell">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="side">
        <div class="brand">
          <img src="icon.svg" alt="" width="30" height="30" />
          <div>
            <strong>Skidway</strong>
            <small title={`Version ${session.version}`}>
              {session.role === 'admin' ? session.host : 'Read-only'}
            </small>
          </div>
        </div>
        <nav aria-label="Pages">
          {PAGES.map((each) => {
            const failing =
              status.value && each.failing?.(status.value).filter(({ errors }) => errors.length > 0).length;
            return (
              <a key={each.name} href={linkTo(each.name)} aria-current={each === page ? 'page' : undefined}>
                <Icon name={each.icon} /> {each.title}
                {Boolean(failing) && (
                  <span class="count" title="Failing">
                    {failing}
                  </span>
                )}
              </a>
            );
          })}
        </nav>
        <div class="side-foot">
          <ThemeButton />
          <button class="quiet" onClick={signOut}>
            <Icon name="leave" /> <span>Sign out</span>
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {error && <Notice tone="bad">{error.message} What is shown here may be out of date.</Notice>}
        {world && (
          <WorldContext.Provider value={world}>
            <FileNotices />
            <page.Page key={place} place={rest} />
          </WorldContext.Provider>
        )}
      </main>
      <div class="told" role="status">
        {told && <p class={told.tone}>{told.message}</p>}
      </div>
    </div>
  );
}
