import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './icon.tsx';

/** The browser's own modal dialog: it keeps the keyboard inside, closes on Escape and gives the focus back. */
export function Dialog(props: {
  title: string;
  onClose: () => void;
  footer?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close();
  }, []);
  // `close` comes a moment after `cancel`, by when another dialog may be open. But a browser may leave `cancel` out.
  const dismiss = ({ target }: Event): void => {
    if (target === dialog.current) props.onClose();
  };
  return (
    <dialog ref={dialog} aria-labelledby={id} onCancel={dismiss} onClose={dismiss}>
      <header>
        <h2 id={id}>{props.title}</h2>
        <IconButton icon="cross" label="Close" onClick={props.onClose} />
      </header>
      <div class="dialog-body">{props.children}</div>
      {props.footer && <footer class="actions">{props.footer}</footer>}
    </dialog>
  );
}
