# `docker compose up` runs one scenario to its end and leaves its folder in runs/. See docs/deployment.md.
#
#   docker compose up --scale peer=20
#   docker compose --profile planner up
#   docker compose up --exit-code-from harness
#   TIPOFF_SCENARIO=mine.toml TIPOFF_OPTIONS="--set seed=2" docker compose up
name: tipoff

x-container: &container
  image: ${TIPOFF_IMAGE:-tipoff:local}
  pull_policy: never
  # A name that no container has is then unknown at once, and never looked up outside.
  dns: 127.0.0.1
  cap_drop: [ALL]
  security_opt: ["no-new-privileges=true"]

services:
  broker:
    <<: *container
    build:
      context: .
      dockerfile: deploy/Dockerfile
      network: ${TIPOFF_BUILD_NETWORK:-default}
      args:
        BASE_IMAGE: ${TIPOFF_BASE_IMAGE:-python:3.13-slim}
    # At every `up`, so that the image never lags behind the checkout.
    pull_policy: build
    command: python -m tipoff.docker.broker

  peer:
    <<: *container
    scale: 12
    command: python -m tipoff.docker.member
    depends_on: [broker]
    # Or `--exit-code-from harness` would stop the run at its first kill.
    attach: false

  planner:
    <<: *container
    profiles: [planner]
    command: python -m tipoff.docker.member
    depends_on: [broker]

  harness:
    <<: *container
    command: python -m tipoff.docker.harness
    depends_on:
      peer: { condition: service_started }
      planner: { condition: service_started, required: false }
    # Its first act is to become the owner of runs/, for good. TIPOFF_USER="$(id -u):$(id -g)" skips root altogether.
    user: ${TIPOFF_USER:-0}
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    working_dir: /
    # Time to save what an interrupted run has recorded.
    stop_grace_period: 1m
    environment:
      TIPOFF_SCENARIO: ${TIPOFF_SCENARIO:-}
      TIPOFF_OPTIONS: ${TIPOFF_OPTIONS:-}
      TIPOFF_RUNS: ${TIPOFF_RUNS:-}
    tmpfs: /tmp
    volumes:
      - type: bind
        source: ${TIPOFF_RUNS:-./runs}
        target: /runs
        bind: { create_host_path: true }
      # A mistyped name fails here, before Docker would make its folder.
      - type: bind
        source: ${TIPOFF_SCENARIO:-./examples/compose.toml}
        target: /scenario
        read_only: true
        bind: { create_host_path: false }
      # The scenario's folder. Docker reads FILE/.. as that only with create_host_path.
      - type: bind
        source: ${TIPOFF_INPUTS:-${TIPOFF_SCENARIO:-./examples/compose.toml}/..}
        target: /inputs
        read_only: true
        bind: { create_host_path: true }

# No port is published, and nothing in here can reach out.
networks:
  default:
    internal: true
