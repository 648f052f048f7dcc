# yaml-language-server: $schema=skidway.schema.json
# On each writer: takes a share of the stream, and writes a folder for each host. See docs/scaling.md.
accounts:
  bus:
    type: nats
    servers: ['nats://127.0.0.1:4222']

sources:
  inbox:
    type: stream
    account: bus
    stream: logs
    group: writers

forwarders:
  archive:
    sources: [inbox]
    appenders:
      main:
        type: file
        fileName: out/%X{origin.host}/all.log
        filePattern: out/%X{origin.host}/all-%d{yyyy-MM-dd}-%i.log.gz
        layout: '%X{origin.file} %m%n'
        sizeTrigger: 50MB
        timeTrigger: 1
        maxAge: 30d
