# One machine: the log's Redis, a Redis for RQ, PostgreSQL, the API and two workers. In this folder:
#
#   ./make-users.sh
#   docker compose build
#   docker compose run --rm init
#   docker compose up -d
#
# To upgrade, follow CHANGELOG.md.

name: fortunes-tower

x-tower: &tower
  image: fortunes-tower
  pull_policy: never # `api` builds it; a registry's image of this name would be a stranger's
  environment:
    FORTUNES_TOWER_REDIS_URL: redis://tower:${TOWER_PASSWORD:?run ./make-users.sh}@redis:6379
    FORTUNES_TOWER_QUEUE_URL: redis://queue:${QUEUE_PASSWORD:?run ./make-users.sh}@queue:6379
    FORTUNES_TOWER_DATABASE_URL: postgresql://tower:${DATABASE_PASSWORD:?run ./make-users.sh --upgrade}@database:5432/tower
    # Set these in .env. One that is left empty has the store's recorded value, or its default.
    FORTUNES_TOWER_KEEP_EVENTS: ${FORTUNES_TOWER_KEEP_EVENTS:-}
    FORTUNES_TOWER_TRUSTED_PROXIES: ${FORTUNES_TOWER_TRUSTED_PROXIES:-}
    FORTUNES_TOWER_PUBLIC_URL: ${FORTUNES_TOWER_PUBLIC_URL:-}
    FORTUNES_TOWER_CORS_ORIGIN: ${FORTUNES_TOWER_CORS_ORIGIN:-}
    FORTUNES_TOWER_FRAME_ORIGIN: ${FORTUNES_TOWER_FRAME_ORIGIN:-}
    FORTUNES_TOWER_WALLET_URL: ${FORTUNES_TOWER_WALLET_URL:-}
    FORTUNES_TOWER_WALLET_SECRET: ${FORTUNES_TOWER_WALLET_SECRET:-}
    # Another brand needs two such lines of its own, whose names end in its id, as in _UK.
    FORTUNES_TOWER_WITNESS_POLICY: ${FORTUNES_TOWER_WITNESS_POLICY:-}
  volumes:
    - data:/data
  depends_on:
    redis: { condition: service_healthy }
    queue: { condition: service_healthy }
    database: { condition: service_healthy }
  networks: [store]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-redis: &redis
  image: redis:8
  restart: unless-stopped
  networks: [store]
  environment:
    REDISCLI_AUTH: ${ADMIN_PASSWORD:?run ./make-users.sh}
  healthcheck:
    test: [CMD-SHELL, redis-cli --user admin ping | grep -q PONG]
    interval: 2s
    start_period: 10m # a large append-only file takes a while to load

services:
  init:
    <<: *tower
    profiles: [setup]
    # The currency and its decimals are fixed for the life of the store.
    command: init --currency EUR --tables /etc/fortunes-tower/tables-eur.toml

  api:
    <<: *tower
    build:
      context: ../..
      dockerfile: ops/deploy/Dockerfile
    command: [serve]
    restart: unless-stopped
    networks: [store, front]
    # On loopback: put a proxy that speaks TLS in front, and add to .env how many proxies there
    # are, as FORTUNES_TOWER_TRUSTED_PROXIES=1.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/readyz", timeout=8)
      interval: 10s
      timeout: 10s

  worker:
    <<: *tower
    command: [work]
    restart: unless-stopped
    networks: [store, front] # to reach the wallet and the witnesses
    deploy: { replicas: 2 }

  redis:
    <<: *redis
    command: [redis-server, /etc/tower/redis.conf, --dir, /data, --aclfile, /etc/tower/users.acl]
    stop_grace_period: 1m
    volumes:
      - log:/data
      - ./redis.conf:/etc/tower/redis.conf:ro
      - ./users.acl:/etc/tower/users.acl:ro

  queue:
    <<: *redis
    command: [redis-server, --save, "", --aclfile, /etc/tower/users.acl]
    volumes:
      - ./users.acl:/etc/tower/users.acl:ro

  database:
    image: postgres:17 # another major version cannot open this one's volume
    restart: unless-stopped
    networks: [store]
    environment:
      POSTGRES_USER: tower
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run ./make-users.sh --upgrade}
      POSTGRES_INITDB_ARGS: --data-checksums
    shm_size: 256mb
    stop_grace_period: 1m
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the temporary server of the first start listens only on its socket.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=tower]
      interval: 2s
      start_period: 10m # recovery after a crash takes a while

networks:
  front:
  store: { internal: true }

volumes:
  data: # secrets and staff keys
  log: # the recent events
  database: # every event, and the checkpoints
