// The address after `#/` says which page is open.
import { useEffect, useState } from 'preact/hooks';

export const linkTo = (...steps: string[]): string => `#/${steps.map(encodeURIComponent).join('/')}`;

export function goTo(...steps: string[]): void {
  location.hash = linkTo(...steps);
}

function currentPlace(): string[] {
  try {
    return location.hash.startsWith('#/') ? location.hash.slice(2).split('/').map(decodeURIComponent) : [];
  } catch {
    return [];
  }
}

export function usePlace(): string[] {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}
