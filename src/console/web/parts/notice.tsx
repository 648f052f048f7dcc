import { type ComponentChildren, type JSX, toChildArray } from 'preact';
import { Icon } from './icon.tsx';

export type Tone = 'ok' | 'warn' | 'bad' | 'info' | 'off';

const ICONS = { ok: 'check', warn: 'alert', bad: 'alert', info: 'info', off: 'info' } as const;

/** Messages and descriptions mark code with backticks. */
export function withCode(text: string): ComponentChildren {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>));
}

export function Notice(props: {
  tone: Tone;
  children: ComponentChildren;
  action?: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`notice ${props.tone}`} role={props.tone === 'bad' ? 'alert' : undefined}>
      <Icon name={ICONS[props.tone]} />
      <div>
        {toChildArray(props.children).map((child) => (typeof child === 'string' ? withCode(child) : child))}
      </div>
      {props.action}
    </div>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}
