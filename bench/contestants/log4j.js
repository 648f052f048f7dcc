import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CACHE } from '../corpora.js';
import { ROLL_SIZE } from '../workloads.js';

const JAR_FOLDER = process.env.LOG4J_JARS ?? '/usr/share/java';
const JARS = ['log4j-core', 'log4j-api', 'jackson-core'].map((name) => join(JAR_FOLDER, `${name}.jar`));
const CLASSES = join(CACHE, 'classes');
const CLASS_PATH = [CLASSES, ...JARS].join(delimiter);

function configuration({ stamped, layout, compressionLevel, extension = '.gz', rollSize = ROLL_SIZE }) {
  const archives = `\${sys:out}/app-%i.log${compressionLevel ? extension : ''}`;
  return `<Configuration status="error" shutdownHook="disable">
  <Appenders>
    <RollingRandomAccessFile name="main" fileName="\${sys:out}/app.log" filePattern="${archives}"
        immediateFlush="false" bufferSize="262144">
      <PatternLayout pattern="${stamped ? layout : '%m%n'}" charset="UTF-8" alwaysWriteExceptions="false"/>
      <SizeBasedTriggeringPolicy size="${rollSize}"/>
      <DefaultRolloverStrategy fileIndex="nomax" compressionLevel="${compressionLevel ?? 0}"/>
    </RollingRandomAccessFile>
  </Appenders>
  <Loggers><Root level="info" includeLocation="false"><AppenderRef ref="main"/></Root></Loggers>
</Configuration>`;
}

export const log4j = {
  id: 'log4j',
  isPeer: true,
  prepare() {
    if (!JARS.every((jar) => existsSync(jar)) || spawnSync('javac', ['-version']).status !== 0) {
      return { missing: 'sudo apt-get install default-jdk-headless liblog4j2-java libjackson2-core-java' };
    }
    const source = fileURLToPath(new URL('Log4jPeer.java', import.meta.url));
    execFileSync('javac', ['-proc:none', '-nowarn', '-cp', CLASS_PATH, '-d', CLASSES, source], {
      stdio: 'pipe',
    });
    const version = /log4j-core-([\d.]+)\.jar/.exec(readdirSync(JAR_FOLDER).join())?.[1] ?? '2';
    return { name: `Log4j ${version}` };
  },
  command(workload, input, folder) {
    const file = join(folder, 'log4j2.xml');
    writeFileSync(file, configuration(workload));
    const mode = ['contains', 'matches', 'parse', 'json'].find((key) => workload[key]) ?? 'copy';
    const properties = [
      `-Dlog4j2.configurationFile=${file}`,
      `-Dout=${join(folder, 'out')}`,
      '-Dlog4j2.disableJmx=true',
      // Log4j's garbage-free mode, which it switches off by itself if it finds the servlet API.
      '-Dlog4j2.isWebapp=false',
    ];
    const program = ['-cp', CLASS_PATH, 'Log4jPeer', mode, String(workload[mode] ?? ''), ...input.files];
    return ['java', '-XX:+UseSerialGC', ...properties, ...program];
  },
};
