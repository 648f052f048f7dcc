import type { ComponentChildren, JSX } from 'preact';
import { fromNow, formatTime } from '../lib/format.ts';
import { useWorld } from '../lib/world.ts';
import { Icon, type IconName } from './icon.tsx';

interface Titled {
  readonly title: ComponentChildren;
  readonly note?: ComponentChildren;
  readonly children?: ComponentChildren;
}

/** Its children are the page's actions. */
export function PageHead({ title, note, children }: Titled): JSX.Element {
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        {note && <p>{note}</p>}
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

export function Card(
  props: Titled & { title: string; badge?: ComponentChildren; actions?: ComponentChildren },
): JSX.Element {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <div>
          <div class="titled">
            <h2>{props.title}</h2>
            {props.badge}
          </div>
          {props.note && <p>{props.note}</p>}
        </div>
        {props.actions && <div class="actions">{props.actions}</div>}
      </header>
      {props.children}
    </section>
  );
}

export function Empty({ icon, title, note, children }: Titled & { icon: IconName }): JSX.Element {
  return (
    <div class="card empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{note}</p>
      {children}
    </div>
  );
}

/** It is there only for those who may edit. */
export function NewLink({
  href,
  isMain = true,
  children,
}: {
  href: string;
  isMain?: boolean;
  children: string;
}): JSX.Element | null {
  if (!useWorld().canEdit) return null;
  return (
    <a class={isMain ? 'button primary' : 'button'} href={href}>
      <Icon name="plus" /> {children}
    </a>
  );
}

export function When({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={formatTime(time)}>
      {fromNow(time)}
    </time>
  );
}

export function Facts({ facts }: { facts: readonly (readonly [string, ComponentChildren])[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
