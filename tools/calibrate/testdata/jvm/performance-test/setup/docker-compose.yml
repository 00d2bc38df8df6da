services:
  service:
    build:
      context: ../..
      args:
        JDK_IMAGE: ${JDK_IMAGE:-eclipse-temurin:17-jdk}
    ports: ["8080:8080"]
    environment:
      RECHECK_PCT: ${RECHECK_PCT:-0}
