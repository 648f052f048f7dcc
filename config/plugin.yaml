# yaml-language-server: $schema=skidway.schema.json
# Hands errors to a plug-in, which files each one in a folder where another program can pick it up.
sources:
  logs:
    type: file
    paths: [logs/*.log]

flows:
  errors:
    - filter: { contains: ERROR }

forwarders:
  alerts:
    sources: [logs]
    appenders:
      inbox:
        type: module
        module: ./plugins/inbox.js
        flow: errors
        options: { folder: out/inbox }
