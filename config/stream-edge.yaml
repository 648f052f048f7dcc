# yaml-language-server: $schema=skidway.schema.json
# On each host: publishes its logs to the stream. See docs/scaling.md.
accounts:
  bus:
    type: nats
    servers: ['nats://127.0.0.1:4222']

sources:
  logs:
    type: file
    paths: [logs/*.log]

forwarders:
  ship:
    sources: [logs]
    appenders:
      bus:
        type: stream
        account: bus
        stream: logs
        partitions: 8
        maxAge: 7d
