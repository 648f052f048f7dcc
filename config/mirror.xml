<?xml version="1.0" encoding="UTF-8"?>
<SyncLogsConfiguration>
  <!-- The folder must exist. -->
  <SyncLogsRepository repositoryDirectory="repository" timeToKeep="30" />
  <Checksum algorithm="SHA-1" interval="1d" retryAttempts="3" />
  <!-- A node with no Remote is this machine. -->
  <SyncLogsNode repositoryDirectory="here">
    <SyncLogsDirectory syncDirectory="logs" filesToInclude="*.log" subdirsScanLevel="2" />
  </SyncLogsNode>
</SyncLogsConfiguration>
