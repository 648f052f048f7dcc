import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Session } from '../api/session.ts';
import { useAttempt } from './lib/answers.ts';
import { type ApiError, get, post, SIGNED_OUT, signOut } from './lib/api.ts';
import { Notice } from './parts/notice.tsx';
import { Shell } from './shell.tsx';

/** A sign-in link's token is taken out of the address at once, so that the history does not keep it. */
function takeLinkToken(): string | undefined {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (token !== undefined) history.replaceState(null, '', '#/');
  return token && decodeURIComponent(token);
}

function SignIn({
  refusal,
  onSignIn,
}: {
  refusal?: string | undefined;
  onSignIn: (session: Session) => void;
}): JSX.Element {
  const [token, setToken] = useState('');
  const { error, isPending, attempt } = useAttempt<void>();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    attempt(() => post<Session>('session', { token }).then(onSignIn));
  };
  const message = error?.message ?? refusal;
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Sign in to Skidway</h1>
        <label for="token">Token</label>
        <input
          id="token"
          type="password"
          autocomplete="current-password"
          ref={input}
          required
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <p class="help">
          It is <code>console.token</code> in the configuration or, if that has none, the file{' '}
          <code>console-token</code> in the state folder.
        </p>
        {message && <Notice tone="bad">{message}</Notice>}
        <button class="primary" disabled={isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}

export function App(): JSX.Element | null {
  const [session, setSession] = useState<Session>();
  const [door, setDoor] = useState<{ refusal?: string | undefined }>();
  const enter = (entered: Session): void => {
    setSession(entered);
    setDoor(undefined);
  };

  useEffect(() => {
    const begin = (token: string | undefined): void => {
      (token ? post<Session>('session', { token }) : get<Session>('session')).then(enter, (error: ApiError) =>
        setDoor({ refusal: token || error.status !== 401 ? error.message : undefined }),
      );
    };
    begin(takeLinkToken());
    addEventListener('hashchange', () => location.hash.startsWith('#token=') && begin(takeLinkToken()));
    addEventListener(SIGNED_OUT, () => setDoor((open) => open ?? {}));
  }, []);

  const leave = async (): Promise<void> => {
    await signOut();
    setSession(undefined);
    setDoor({});
  };
  if (door) return <SignIn refusal={door.refusal} onSignIn={enter} />;
  return session ? <Shell key={session.role} session={session} onSignOut={leave} /> : null;
}
