# yaml-language-server: $schema=skidway.schema.json
# Forwards everything into one file, which never rolls.
sources:
  logs:
    type: file
    paths: [logs/*.log]

forwarders:
  all:
    sources: [logs]
    appenders:
      main:
        type: file
        fileName: out/all.log
