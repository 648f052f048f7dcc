import type { JSX } from 'preact';

/** Nothing, if all fits on one page. */
export function Pager(props: {
  offset: number;
  pageSize: number;
  count: number;
  onMove: (offset: number) => void;
}): JSX.Element | null {
  const { offset, pageSize, count, onMove } = props;
  if (count <= pageSize && offset === 0) return null;
  return (
    <div class="actions">
      <span class="muted">
        {Math.min(offset + 1, count)} to {Math.min(offset + pageSize, count)} of {count}
      </span>
      <button disabled={offset === 0} onClick={() => onMove(offset - pageSize)}>
        Newer
      </button>
      <button disabled={offset + pageSize >= count} onClick={() => onMove(offset + pageSize)}>
        Older
      </button>
    </div>
  );
}
