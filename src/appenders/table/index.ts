import { join } from 'node:path';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import type { CheckReport, ConfigContext, Details } from '../../pipeline/component.ts';
import { formatDuration } from '../../platform/units.ts';
import { isTaken, realPathOf } from '../../storage/disk.ts';
import type { Table } from './catalog.ts';
import { Failover } from './failover.ts';
import { findUsableTable, openCatalog, tableNameOf, usingCatalog, warehouseOf } from './location.ts';
import type { TableAppenderOptions } from './options.ts';
import { retentionOf } from './paimon/retention.ts';
import { refuseUnsupported } from './paimon/support.ts';
import { canGrow, columnChoiceOf, compareWithTable, definitionFor } from './rows/mapping.ts';
import { renderRefusedRows } from './rows/refused-rows.ts';
import { sizingOf } from './sizing.ts';
import { savedTableState } from './writing/table-state.ts';

const MAX_GATHER_MS = 250;

export function defineTableAppender(
  options: TableAppenderOptions,
  setting: ConfigContext,
): AppenderDefinition {
  const [name, warehouse] = [tableNameOf(options), warehouseOf(options, setting)];
  const isLocal = options.account === undefined;
  const folder = isLocal ? realPathOf(join(warehouse, `${options.database}.db`, options.table)) : undefined;
  const failover = new Failover(options);
  const stateOf = (table: Table | undefined): string => {
    if (!table) return `${name} will be created from the first records.`;
    const growth = canGrow(table.schema, options)
      ? 'and gains others as fields appear'
      : 'which stay as they are';
    return `${name} has ${table.schema.fields.length} columns, ${growth}.`;
  };

  return {
    target: folder ?? `${name} in ${warehouse}`,
    // The same table in a warehouse that has moved carries on. Any other table is new, and starts from the beginning.
    continues: (earlier) =>
      (earlier.startsWith(`${name} in `) || earlier.endsWith(`/${options.database}.db/${options.table}`)) &&
      (folder === undefined || isTaken(folder)),
    encoding: { layout: { format: 'json' }, columns: columnChoiceOf(options) },
    gatherMs: Math.min(options.flushInterval / 10, MAX_GATHER_MS),
    owns: (path) => folder !== undefined && path.startsWith(`${folder}/`),
    async check(checkReport, context) {
      explain(checkReport, options, warehouse, context.stateDir);
      refuseUnsupported(definitionFor([], options), name);
      retentionOf(options.tableOptions);
      await usingCatalog(openCatalog(options, setting, context), async (catalog) => {
        if (!isLocal) return;
        const table = await findUsableTable(catalog, options);
        checkReport.explain(stateOf(table));
        if (table) compareWithTable(table, options).forEach(checkReport.warn);
      });
    },
    connect: (context) =>
      usingCatalog(openCatalog(options, setting, context), async (catalog) => {
        const table = await findUsableTable(catalog, options);
        if (!table) return stateOf(table);
        const rows = `It holds ${(await table.latestSnapshot())?.totalRecordCount ?? 0} rows.`;
        return [stateOf(table), rows, ...compareWithTable(table, options)].join(' ');
      }),
    create: (context) =>
      failover.guard(context, async (guarded) => {
        const { TableAppender } = await import('./writing/table-appender.ts');
        return new TableAppender(await openCatalog(options, setting, context), options, guarded);
      }),
    renderRefused: (stored) => renderRefusedRows(stored, options.removeFields),
    savedProgress: (stateDir) => savedTableState(stateDir).progress,
    details: (stateDir) => ({ table: name, ...detailsOf(stateDir) }),
  };
}

function explain(
  checkReport: CheckReport,
  options: TableAppenderOptions,
  warehouse: string,
  stateDir: string,
): void {
  const { flushInterval, failoverThreshold, failoverWindow } = options;
  const { workers, concurrency } = sizingOf(options);
  for (const sentence of [
    `It commits to ${tableNameOf(options)} in ${warehouse} every ${formatDuration(flushInterval)}, and at a stop.`,
    `Rows that cannot be converted go to ${join(stateDir, 'failed')}.`,
    `It has up to ${workers} ${workers === 1 ? 'worker' : 'workers'}, with a concurrency of ${concurrency}.`,
    `After ${failoverThreshold + 1} failures within ${formatDuration(failoverWindow)}, it stays failed until a reload.`,
  ])
    checkReport.explain(sentence);
}

function detailsOf(stateDir: string): Details {
  const { rows, failedRows, snapshotId = null, committedMs } = savedTableState(stateDir).totals;
  return {
    rowsCommitted: rows,
    snapshot: snapshotId,
    lastCommit: committedMs === undefined ? null : new Date(committedMs).toISOString(),
    rowsFailed: failedRows,
    failedFolder: failedRows > 0 ? join(stateDir, 'failed') : null,
  };
}
