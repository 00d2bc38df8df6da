# InfluxDB has no password here, so both ports are published on loopback alone.
name: cperf-observability

services:
  influxdb:
    image: influxdb:1.8.10
    environment:
      INFLUXDB_DB: cperf
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_DATA_INDEX_VERSION: tsi1
    ports: ["127.0.0.1:8086:8086"]
    volumes: [influxdb:/var/lib/influxdb]
    healthcheck:
      test: [CMD, influx, -execute, SHOW DATABASES]
      interval: 2s
      retries: 30
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      influxdb: {condition: service_healthy}
    restart: unless-stopped

  # Optional: for containers that cperf does not start, such as those behind target.url.
  telegraf:
    image: telegraf:1.39.3
    profiles: [telegraf]
    user: telegraf:${DOCKER_GID:-999}
    environment:
      CPERF_COMPONENT: ${CPERF_COMPONENT:-unnamed}
      CPERF_INFLUX_URL: http://influxdb:8086
      CPERF_INFLUX_BUCKET: cperf
      CONTAINERS: ${CONTAINERS:-*}
    volumes:
      - ./telegraf.conf:/etc/telegraf/telegraf.conf:ro
      - /var/run/docker.sock:/var/run/docker.sock:ro
    depends_on:
      influxdb: {condition: service_healthy}
    restart: unless-stopped

volumes:
  influxdb:
  grafana:
