export const SOURCES = ['alpha', 'beta', 'gamma'];
export const ROLL_BYTES = 1024 * 1024;

function configOf(appender, flows) {
  const main = {
    type: 'file',
    sizeTrigger: ROLL_BYTES,
    fileIndex: 'nomax',
    compressionLevel: 1,
    // Every archive is read after the kill that follows it, long before this deletes it.
    maxTotalSize: '20MB',
    ...appender,
  };
  return {
    sources: { logs: { type: 'file', paths: ['logs/*.log'] } },
    flows,
    forwarders: { soak: { sources: ['logs'], appenders: { main } } },
  };
}

/** Each route is written to `out/ROUTE.log`. `input` is the source text that should come out as `line`. */
export const SCENARIOS = {
  plain: {
    routes: ['app'],
    config: configOf({ fileName: 'out/app.log', filePattern: 'out/app-%i.log.gz' }),
    input: (route, line) => `${line}\n`,
  },
  flows: {
    routes: ['web', 'db'],
    config: configOf(
      {
        flow: 'split',
        layout: '%X{writer} %m%n',
        fileName: 'out/%X{route}.log',
        filePattern: 'out/%X{route}-%i.log.gz',
      },
      {
        split: [
          {
            parse: {
              format: 'regex',
              pattern: String.raw`^(?<level>\S+) (?<route>\S+) (?<writer>\S+) (?<message>.*)$`,
            },
          },
          { drop: { where: 'level == "DEBUG"' } },
        ],
      },
    ),
    input: (route, line) =>
      `INFO ${route} ${line}\n${line.length % 8 === 0 ? `DEBUG ${route} nobody wants this\n` : ''}`,
  },
};
