# A department's site. docs/deployment.md says what to put in .env.
name: fiducial

x-fiducial: &fiducial
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://fiducial@postgres/fiducial
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a password of your own in .env}
    REDIS_URL: redis://redis/0
    FIDUCIAL_PUBLIC_URL: ${FIDUCIAL_PUBLIC_URL:-http://localhost:8000}
  # The keys, made at the first start, and the files unless STORAGE_URL is set.
  volumes: ["data:/data"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker-health: &worker-health
  test: ["CMD-SHELL", "find /tmp/alive -mmin -1 | grep -q ."]
  interval: 30s
  start_period: 60s

services:
  web:
    <<: *fiducial
    command: fiducial start --host 0.0.0.0 --port 8000 --no-browser --no-workers --processes 2
    # Only this machine, and so the TLS proxy on it, can reach the port.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *fiducial
    command: fiducial worker --queue general --queue suggesting --alive-file /tmp/alive
    healthcheck: *worker-health

  training:
    <<: *fiducial
    command: fiducial worker --queue training --alive-file /tmp/alive
    healthcheck: *worker-health

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: fiducial
      POSTGRES_USER: fiducial
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password of your own in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "fiducial"]
      interval: 5s
      retries: 12

  redis:
    image: redis:7.2
    restart: unless-stopped
    user: redis
    # A message only wakes a worker, so there is nothing to keep.
    command: ["redis-server", "--save", "", "--appendonly", "no"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  data:
  postgres:
