import type { JSX } from 'preact';

const PATHS = {
  pulse: 'M2 10h4l2-6 4 12 2-6h4',
  forward: 'M3 5l5 5-5 5M11 5l5 5-5 5',
  file: 'M5 2.5h6l4 4v11H5zM11 2.5v4h4M7.5 10.5h5M7.5 13.5h5',
  sync: 'M16 8a6.3 6.3 0 0 0-11.5-1M4 12a6.3 6.3 0 0 0 11.5 1M4 3v4h4M16 17v-4h-4',
  table: 'M3 4h14v12H3zM3 8h14M3 12h14M8 8v8',
  alert: 'M10 3l8 14H2zM10 8.5v3.5M10 14.5v.01',
  sliders: 'M3 6h8m4 0h2M3 14h2m4 0h8M13 4v4M7 12v4',
  search: 'M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11zM13 13l4 4',
  plus: 'M10 4v12M4 10h12',
  cross: 'M5 5l10 10M15 5L5 15',
  check: 'M4 10.5l4 4 8-9',
  up: 'M5 12l5-5 5 5',
  play: 'M6 4l10 6-10 6z',
  pause: 'M7 4v12M13 4v12',
  download: 'M10 3v10M6 9l4 4 4-4M4 17h12',
  theme: 'M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14zM10 3v14M10 7h5M10 10h6M10 13h5',
  leave: 'M8 3H4v14h4M8 10h9M14 7l3 3-3 3',
  info: 'M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14zM10 9.5v4M10 6.5v.01',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }): JSX.Element {
  return (
    <button
      type="button"
      class="quiet square"
      aria-label={props.label}
      title={props.label}
      onClick={props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}
