# One server with PostgreSQL. docs/cluster.md has the commands.
services:
  server:
    build: { context: .., dockerfile: deploy/Dockerfile, target: server }
    environment:
      ANAMNESIS_DB: postgresql://anamnesis@database/anamnesis
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    ports: ["127.0.0.1:8765:8765"]
    depends_on:
      database: { condition: service_healthy }
    restart: unless-stopped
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
