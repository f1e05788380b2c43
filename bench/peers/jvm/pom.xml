<?xml version="1.0" encoding="UTF-8"?>
<!-- The peers that run in a JVM. ./dev has Maven copy them into the build folder. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tuplegrid</groupId>
  <artifactId>peers</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>com.hazelcast</groupId>
      <artifactId>hazelcast</artifactId>
      <version>5.7.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ignite</groupId>
      <artifactId>ignite-core</artifactId>
      <version>2.18.0</version>
    </dependency>
  </dependencies>
</project>
