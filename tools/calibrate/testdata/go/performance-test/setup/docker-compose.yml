services:
  service:
    build: ../..
    ports: ["8080:8080"]
    environment:
      WORK_SCALE: ${WORK_SCALE:-1}
      EXTRA_WORK_PCT: ${EXTRA_WORK_PCT:-0}
      SLEEP_MS: ${SLEEP_MS:-0}
      SLOW_PCT: ${SLOW_PCT:-0}
      SLOW_FACTOR: ${SLOW_FACTOR:-3}
      ERROR_PCT: ${ERROR_PCT:-0}
      AUDIT_PCT: ${AUDIT_PCT:-0}
      PADDING_BYTES: ${PADDING_BYTES:-0}
      LEAK_BYTES: ${LEAK_BYTES:-0}
      START_S: ${START_S:-0}
