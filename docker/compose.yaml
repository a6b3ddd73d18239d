# POSTGRES_PASSWORD=... docker compose -f docker/compose.yaml up --wait
name: asofdb

services:
  asofdb:
    image: asofdb
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the superuser}
      POSTGRES_USER: ${POSTGRES_USER:-postgres}
      POSTGRES_DB: ${POSTGRES_DB:-}
    ports:
      # Set up TLS before publishing the port beyond this machine.
      - 127.0.0.1:5433:5433
    volumes:
      - data:/var/lib/asofdb
      # Scripts that run once, when the volume is new:
      # - ./init:/docker-entrypoint-initdb.d:ro
    restart: unless-stopped
    # A clean stop writes a last checkpoint.
    stop_grace_period: 5m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
