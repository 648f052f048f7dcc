// A bar chart of the first table of the benchmarks page, so that the figures are written only there.

const [WIDTH, LEFT, TOP, BAR, GAP] = [720, 90, 40, 14, 14];
const COLOURS = ['#0f766e', '#94a3b8', '#cbd5e1'];

const text = (x: number, y: number, words = '', anchor = 'start'): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
const bar = (x: number, y: number, width: number, side: number): string =>
  `<rect x="${x}" y="${y}" width="${width}" height="${BAR - 2}" fill="${COLOURS[side]}"/>`;

export function speedChart(page: string): string {
  const [[, ...names] = [], , ...rows] = /^(?:\|.*\n)+/m
    .exec(page)![0]
    .trimEnd()
    .split('\n')
    .map((line) =>
      line
        .split('|')
        .slice(1, COLOURS.length + 2)
        .map((cell) => cell.trim()),
    );
  const scale = (WIDTH - LEFT - 60) / Math.max(...rows.flatMap(([, ...speeds]) => speeds.map(Number)));
  const rowHeight = names.length * BAR + GAP;
  const height = TOP + rows.length * rowHeight;
  const legend = names.flatMap((name, side) => [
    bar(LEFT + side * 130, 12, BAR, side),
    text(LEFT + side * 130 + 20, 22, name),
  ]);
  const bars = rows.flatMap(([workload, ...speeds], row) => [
    text(LEFT - 10, TOP + row * rowHeight + 24, workload, 'end'),
    ...speeds.flatMap((speed, side) => {
      const [y, width] = [TOP + row * rowHeight + side * BAR, Math.round(Number(speed) * scale)];
      return [bar(LEFT, y, width, side), text(LEFT + width + 5, y + 10, speed)];
    }),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1e293b">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(LEFT - 10, 22, 'MB/s', 'end'),
    ...legend,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
