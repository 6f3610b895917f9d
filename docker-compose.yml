# PostgreSQL, the API and the promoter, each under an account of its own.
# GATE_HOME names a home that has been prepared as docs/operations.md says.
name: promotion-gate

x-gate: &gate
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  environment:
    GATE_DATABASE: postgres://gate@postgres/gate
    GATE_DATABASE_PASSWORD_FILE: /run/secrets/database-password
  secrets: [database-password]
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    image: postgres:15-bookworm
    user: postgres
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      POSTGRES_USER: gate
      POSTGRES_PASSWORD_FILE: /run/secrets/database-password
    secrets: [database-password]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gate]
      interval: 5s

  api:
    <<: *gate
    user: "10001:10001"
    command: [serve, --only, api, --listen, "0.0.0.0:8470"]
    # Plain HTTP, for a TLS proxy on this host.
    ports: ["127.0.0.1:8470:8470"]
    volumes:
      - ${GATE_HOME:?name the home of the gate}/gate.yaml:/gate/gate.yaml:ro
      - ${GATE_HOME}/gate-keys.json:/gate/gate-keys.json:ro
      - ${GATE_HOME}/policy:/gate/policy:ro
      - ${GATE_HOME}/keys:/gate/keys:ro
      - ${GATE_HOME}/secrets/api:/gate/secrets/api:ro
      - api-mirrors:/gate/data/api
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8470/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
      interval: 10s

  promoter:
    <<: *gate
    user: "10002:10002"
    command: [serve, --only, promoter]
    volumes:
      - ${GATE_HOME}/gate.yaml:/gate/gate.yaml:ro
      - ${GATE_HOME}/gate-keys.json:/gate/gate-keys.json:ro
      - ${GATE_HOME}/policy:/gate/policy:ro
      - ${GATE_HOME}/keys:/gate/keys:ro
      # The push credential is here alone. It is writable because the promoter keeps its witness file beside it.
      - ${GATE_HOME}/secrets/promoter:/gate/secrets/promoter
      - promoter-mirrors:/gate/data/promoter
    healthcheck:
      # The promoter has no port. It touches this file each second, for as long as it can read the journal.
      test: [CMD-SHELL, "find data/promoter -maxdepth 1 -name '*.alive' -newermt '-15 seconds' | grep -q ."]
      interval: 10s

secrets:
  database-password:
    file: ${GATE_HOME}/secrets/postgres/password

volumes:
  database:
  api-mirrors:
  promoter-mirrors:
