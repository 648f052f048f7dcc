import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/interop/*.interop.ts'],
    globalSetup: 'test/interop/clickhouse.ts',
    testTimeout: 300_000,
  },
});
