# PostgreSQL, two servers and a worker. docs/cluster.md has the commands.
x-anamnesis: &anamnesis
  build: { context: .., dockerfile: deploy/Dockerfile, target: server }
  environment:
    ANAMNESIS_DB: postgresql://anamnesis@database/anamnesis
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
  depends_on:
    database: { condition: service_healthy }
  restart: unless-stopped

services:
  server:
    <<: *anamnesis
    command: [serve, --http, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8765:8765"]
  second-server:
    <<: *anamnesis
    command: [serve, --http, --host, 0.0.0.0, --port, "8766", --no-worker]
    ports: ["127.0.0.1:8766:8766"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8766/health')"]
  worker:
    <<: *anamnesis
    command: [worker]
    healthcheck: { disable: true }
  database:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: anamnesis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=anamnesis]
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  data:
