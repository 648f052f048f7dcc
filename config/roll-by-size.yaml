# yaml-language-server: $schema=skidway.schema.json
# Starts a new file every 50 MB, compresses it at level 5, and keeps the last 20.
sources:
  logs:
    type: file
    paths: [logs/*.log]

forwarders:
  archive:
    sources: [logs]
    appenders:
      main:
        type: file
        fileName: out/archive.log
        filePattern: out/archive-%i.log.gz
        sizeTrigger: 50MB
        compressionLevel: 5
        maxFiles: 20
