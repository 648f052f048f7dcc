# yaml-language-server: $schema=skidway.schema.json
# `npm start` runs a copy of this, in demo-data/. The sizes are tiny so that files roll every few seconds.
stateDir: ../demo-data/state

# `npm start` sets these two variables, and prints a link that signs in.
console:
  listen: 127.0.0.1:${env:DEMO_PORT:-7420}
  token: ${env:DEMO_TOKEN:-}

sources:
  shop:
    type: file
    paths: [../demo-data/logs/*.log]

flows:
  errors:
    - filter: { contains: ' ERROR ' }
    - parse:
        format: regex
        pattern: '^(?<timestamp>\S+) (?<level>\S+) \[(?<thread>[^\]]+)\] (?<logger>\S+) - (?<message>.*)$'

forwarders:
  archive:
    description: Every line as it is, rolled by size and compressed.
    sources: [shop]
    appenders:
      main:
        type: file
        fileName: ../demo-data/archive/shop.log
        filePattern: ../demo-data/archive/shop-%d{yyyy-MM-dd}-%i.log.gz
        sizeTrigger: 16KB
        maxFiles: 10

  errors:
    description: Only the errors, as JSON Lines, in a file for each minute.
    sources: [shop]
    appenders:
      main:
        type: file
        flow: errors
        layout: { format: json }
        fileName: ../demo-data/errors/errors.jsonl
        filePattern: ../demo-data/errors/errors-%d{yyyy-MM-dd-HH-mm}.jsonl.gz
        timeTrigger: 1
        maxFiles: 5
