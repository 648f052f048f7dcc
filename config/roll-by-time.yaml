# yaml-language-server: $schema=skidway.schema.json
# Starts a new file every 3 hours, named by date and hour, and keeps the last 5.
sources:
  logs:
    type: file
    paths: [logs/*.log]

forwarders:
  recent:
    sources: [logs]
    appenders:
      main:
        type: file
        fileName: out/recent.log
        filePattern: out/recent-%d{yyyy-MM-dd-HH}.log
        # This counts the finest unit of the pattern's date, which is the hour.
        timeTrigger: 3
        maxFiles: 5
