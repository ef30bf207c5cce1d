<?xml version="1.0" encoding="UTF-8"?>
<!-- GATK and the libraries it runs on, for scripts/setup-gatk. Debian does not package it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>oncostrat</groupId>
  <artifactId>gatk-runtime</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.broadinstitute</groupId>
      <artifactId>gatk</artifactId>
      <version>4.4.0.0</version>
    </dependency>
  </dependencies>
</project>
