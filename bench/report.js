// The benchmark's results as Markdown.
import { availableParallelism } from 'node:os';
import { LINES_PER_SECOND } from './kit.ts';
import { MB } from './corpora.js';

const GOALS = { p99Ms: 2, restingMb: 100, restingCpuPercent: 0.5, loadedMb: 256 };

const fixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : 'n/a');

function verdict(goal, value, isMet) {
  if (!Number.isFinite(value)) return goal;
  return `${goal}: ${isMet ? 'met' : '**missed**'}`;
}

export function table(header, rows) {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

function cellsOf(results, contestants, format) {
  return contestants.map((contestant) => {
    const result = results.find((candidate) => candidate.contestant === contestant);
    return result ? format(result) : 'not run';
  });
}

function ratioOf(results) {
  const peers = results.filter(({ contestant }) => contestant.isPeer).map((result) => result.mbPerSecond);
  const ours = results.find(({ contestant }) => contestant.id === 'skidway');
  return ours && peers.length > 0 ? ours.mbPerSecond / Math.max(...peers) : undefined;
}

function raceTables(races, contestants) {
  const names = contestants.map(({ name }) => name);
  const speeds = races.map(({ workload, results }) => {
    const ratio = ratioOf(results);
    const cells = cellsOf(results, contestants, (result) => fixed(result.mbPerSecond, 0));
    return [
      workload.name,
      ...cells,
      fixed(ratio, 2),
      verdict(`${workload.goal}`, ratio, ratio >= workload.goal),
    ];
  });
  const cost = (result) => `${fixed(result.cpuSeconds, 1)} s, ${fixed(result.peakBytes / MB, 0)} MB`;
  const costs = races.map(({ workload, results }) => [workload.name, ...cellsOf(results, contestants, cost)]);
  return [
    table(['MB/s', ...names, 'Times the peer', 'Goal'], speeds),
    table(['CPU time, peak memory', ...names], costs),
  ];
}

function serviceRows({ races, latency, rests }) {
  const rows = [];
  function add(measure, value, digits, unit, goal) {
    rows.push([
      measure,
      fixed(value, digits) + unit,
      goal ? verdict(`under ${goal}${unit}`, value, value < goal) : '',
    ]);
  }
  if (latency) {
    const measure = `Latency at ${LINES_PER_SECOND.toLocaleString('en')} lines/s`;
    add(`${measure}, p50`, latency.p50Ms, 2, ' ms');
    add(`${measure}, p99`, latency.p99Ms, 2, ' ms', GOALS.p99Ms);
  }
  for (const { files, residentBytes, cpuPercent } of rests) {
    const following = files === 1 ? '1 file' : `${files.toLocaleString('en')} files`;
    add(`Memory at rest, ${following}`, residentBytes / MB, 0, ' MB', GOALS.restingMb);
    add(`CPU at rest, ${following}`, cpuPercent, 2, '%', GOALS.restingCpuPercent);
  }
  const ours = races
    .flatMap(({ results }) => results)
    .filter(({ contestant }) => contestant.id === 'skidway');
  const peaks = ours.map(({ peakBytes }) => peakBytes / MB);
  if (peaks.length > 0) add('Peak memory under load', Math.max(...peaks), 0, ' MB', GOALS.loadedMb);
  return rows;
}

export function report(figures, contestants, { runs, scale }) {
  const machine = `${availableParallelism()} ${process.arch} cores, ${process.platform}, Node ${process.versions.node}`;
  const method = `${runs === 1 ? 'one run' : `median of ${runs} runs`}${scale === 1 ? '' : ` at ${scale} of the full size`}`;
  const rows = serviceRows(figures);
  return [
    `${machine}; ${method}.`,
    ...(figures.races.length > 0 ? raceTables(figures.races, contestants) : []),
    ...(rows.length > 0 ? [table(['Skidway', 'Measured', 'Goal'], rows)] : []),
  ].join('\n\n');
}
