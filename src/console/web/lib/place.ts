// The address after `#/` says which page is open.
import { useEffect, useState } from 'preact/hooks';

export const linkTo = (...steps: string[]): string => `#/${steps.map(encodeURIComponent).join('/')}`;

let hasUnsavedWork = false;

/** While it is true, leaving the page asks first. */
export function useUnsavedWork(isUnsaved: boolean): void {
  useEffect(() => {
    const ask = (event: Event): void => event.preventDefault();
    hasUnsavedWork = isUnsaved;
    if (isUnsaved) addEventListener('beforeunload', ask);
    return () => {
      hasUnsavedWork = false;
      removeEventListener('beforeunload', ask);
    };
  }, [isUnsaved]);
}

/** Leaves without asking, as after a save or a cancel. */
export function leaveFor(...steps: string[]): void {
  hasUnsavedWork = false;
  goTo(...steps);
}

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
    const follow = (event?: HashChangeEvent): void => {
      if (event && hasUnsavedWork && !confirm('Leave this form? What you entered is not saved.'))
        history.replaceState(null, '', event.oldURL);
      else setPlace(currentPlace());
    };
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}
