# Run deploy/make-env once to make the passwords in .env, then: docker compose up --detach --build
name: sentinel

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-sentinel: &sentinel
  <<: *confined
  build: .
  init: true
  stop_grace_period: 1m
  # Any other setting, such as SENTINEL_MODEL or SENTINEL_PUBLIC_URL, goes in .env too.
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: postgres://sentinel:${POSTGRES_PASSWORD:?run deploy/make-env}@postgres/sentinel?sslmode=disable
    REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis:6379/0
    SENTINEL_ADMIN_TOKEN: ${SENTINEL_ADMIN_TOKEN:?run deploy/make-env}
    SENTINEL_ENCRYPTION_KEY: ${SENTINEL_ENCRYPTION_KEY:?run deploy/make-env}
    SENTINEL_METRICS_TOKEN: ${SENTINEL_METRICS_TOKEN:?run deploy/make-env}
  networks: [default, data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *sentinel
    command: [serve, --no-worker]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *sentinel
    command: [worker]
    volumes: ["tools:/opt/sentinel/added"]
    deploy:
      replicas: 2

  postgres:
    <<: *confined
    image: pgvector/pgvector:pg18
    user: postgres
    shm_size: 256m
    command: [postgres, -c, max_connections=200, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: sentinel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
    volumes: ["postgres:/var/lib/postgresql"]
    networks: [data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sentinel]
      interval: 3s
      retries: 30

  redis:
    <<: *confined
    image: redis:8
    user: redis
    # It keeps nothing that Postgres does not. The password stays off its command line.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        save ""
        requirepass $$REDISCLI_AUTH
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    networks: [data]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 3s
      retries: 30

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus
    secrets: [metrics_token]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sentinel.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  metrics_token:
    environment: SENTINEL_METRICS_TOKEN

networks:
  data:
    internal: true

volumes:
  tools:
  postgres:
  prometheus:
  grafana:
