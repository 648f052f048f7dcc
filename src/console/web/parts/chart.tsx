import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import Plot from 'uplot';

const HEIGHT = 170;
const SHORTEST_SPAN_S = 60;
// A canvas cannot follow the theme, so these suit both.
const AXIS = {
  stroke: '#7d8896',
  grid: { stroke: '#7d889626', width: 1 },
  ticks: { show: false },
  font: '11px sans-serif',
};
const BYTE_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export interface Line {
  readonly label: string;
  readonly color: string;
  readonly values: number[];
}

/** Amounts of bytes over time. */
export function Chart(props: {
  label: string;
  timesMs: number[];
  lines: Line[];
  format: (bytes: number) => string;
}): JSX.Element {
  const { label, timesMs, lines, format } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);

  useEffect(() => {
    const element = box.current!;
    const made = new Plot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        padding: [8, 20, 0, 0],
        cursor: { y: false, drag: { x: false } },
        scales: {
          x: {
            range: (_, from, to) =>
              to
                ? [Math.min(from, to - SHORTEST_SPAN_S), to]
                : [Date.now() / 1000 - SHORTEST_SPAN_S, Date.now() / 1000],
          },
          y: { range: (_, __, most) => [0, Math.max(most * 1.15, 1024)] },
        },
        axes: [
          {
            ...AXIS,
            grid: { show: false },
            size: 30,
            gap: 10,
            space: 90,
            values: (_, ticks) => ticks.map((tick) => clock.format(tick * 1000)),
          },
          { ...AXIS, size: 72, space: 32, incrs: BYTE_STEPS, values: (_, ticks) => ticks.map(format) },
        ],
        series: [
          { label: 'Time', value: (_, time, __, at) => (at === null ? 'now' : clock.format(time * 1000)) },
          ...lines.map(({ label, color }): Plot.Series => ({
            label,
            stroke: color,
            fill: `${color}1f`,
            width: 2,
            points: { show: false },
            value: (self, value, series, at) =>
              format(at === null ? (self.data[series]?.at(-1) ?? 0) : value),
          })),
        ],
      },
      [[], ...lines.map(() => [])],
      element,
    );
    plot.current = made;
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => {
    plot.current?.setData([timesMs.map((ms) => ms / 1000), ...lines.map(({ values }) => values)]);
  }, [timesMs.at(-1)]);

  return <div class="chart" ref={box} role="group" aria-label={label} />;
}
