# Two servers behind a proxy, at http://127.0.0.1:8470. See docs/deployment.md.
#
#   deploy/make-env
#   docker compose up --build --wait
#   docker compose exec server-1 crewline user link admin
name: crewline

x-server: &server
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    CREWLINE_DATABASE_URL: postgresql://crewline@postgres/crewline
    PGPASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
    CREWLINE_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis
    CREWLINE_SECRET_KEY: ${CREWLINE_SECRET_KEY:?run deploy/make-env}
    CREWLINE_METRICS_TOKEN: ${CREWLINE_METRICS_TOKEN:-}
    CREWLINE_PUBLIC_URL: http://127.0.0.1:8470
    CREWLINE_TRUSTED_PROXIES: &front-subnet ${CREWLINE_SUBNET:-172.30.84.0/24}
    CREWLINE_WORKERS: ${CREWLINE_WORKERS:-1}
    CREWLINE_MAX_ATTACHMENT_BYTES: ${CREWLINE_MAX_ATTACHMENT_BYTES:-}
    CREWLINE_ATTACHMENT_QUOTA_BYTES: ${CREWLINE_ATTACHMENT_QUOTA_BYTES:-}
    CREWLINE_S3_ENDPOINT: ${CREWLINE_S3_ENDPOINT:-}
    CREWLINE_S3_REGION: ${CREWLINE_S3_REGION:-}
    CREWLINE_S3_BUCKET: ${CREWLINE_S3_BUCKET:-}
    CREWLINE_S3_ACCESS_KEY_ID: ${CREWLINE_S3_ACCESS_KEY_ID:-}
    CREWLINE_S3_SECRET_ACCESS_KEY: ${CREWLINE_S3_SECRET_ACCESS_KEY:-}
  networks: [front, back]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  # Their health check is in the Dockerfile.
  server-1:
    <<: *server
    volumes: ["server-1:/data"]
  server-2:
    <<: *server
    volumes: ["server-2:/data"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      PROXY_ADDRESS: ":8470"
      PROXY_SERVERS: server-1:8470 server-2:8470
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [front]
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8470/readyz"]
      interval: 5s
      start_period: 30s
    depends_on:
      server-1: { condition: service_healthy }
      server-2: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    # The log settings keep out failed statements, which can quote a message or a secret.
    command: >-
      postgres -c max_connections=200 -c shared_buffers=256MB -c max_wal_size=2GB
      -c log_min_messages=log -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: crewline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
    volumes: ["postgres:/var/lib/postgresql"]
    networks: [back]
    healthcheck:
      # Over TCP, which stays closed while the image sets a new database up.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, crewline]
      interval: 2s
      start_period: 60s

  # It only tells servers to look at the log, so it stores nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    networks: [back]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 10s

networks:
  front:
    ipam:
      config: [{ subnet: *front-subnet }]
  back:
    internal: true

volumes:
  certificates:
  postgres:
  server-1:
  server-2:
