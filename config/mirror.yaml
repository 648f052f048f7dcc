# yaml-language-server: $schema=skidway.schema.json
# Mirrors the logs that mirror.xml names, and forwards their lines into one file, each behind its node's name.
syncTasks:
  logs: { type: mirror, path: mirror.xml, schedule: continuous }

sources:
  mirrored: { type: sync, task: logs }

forwarders:
  archive:
    sources: [mirrored]
    appenders:
      main:
        type: file
        fileName: out/all.log
        layout: '%X{origin.host} %X{origin.file} %m%n'
