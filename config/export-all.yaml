# yaml-language-server: $schema=skidway.schema.json
# Exports all logs to files of 1 GB each, and never deletes one.
sources:
  logs:
    type: file
    paths: [logs/*.log]

forwarders:
  export:
    sources: [logs]
    appenders:
      main:
        type: file
        fileName: out/export.log
        filePattern: out/export-%i.log
        sizeTrigger: 1GB
        # Without this, only the newest 10 archives would be kept.
        fileIndex: nomax
