# The same deployment over the machines of a Docker swarm. deploy/swarm sets it up; see docs/deployment.md.
version: "3.9"

x-container: &container
  image: ${TIPOFF_IMAGE:?}
  cap_drop: [ALL]

# A replacement would lack its peers' journals, so a task that ends stays ended.
x-once: &once
  restart_policy: { condition: none }
  endpoint_mode: dnsrr

services:
  broker:
    <<: *container
    command: python -m tipoff.docker.broker
    deploy: *once
    secrets:
      - { source: harness, target: /keys/harness/password }
      - { source: worker, target: /keys/worker/password }
      - { source: planner, target: /keys/planner/password }

  peer:
    <<: *container
    command: python -m tipoff.docker.member worker
    hostname: "peer-{{.Task.Slot}}"
    deploy:
      <<: *once
      replicas: ${TIPOFF_CONTAINERS:?}
    secrets:
      - { source: worker, target: /keys/worker/password }

  # Idle unless the scenario has a planner.
  planner:
    <<: *container
    command: python -m tipoff.docker.member planner
    deploy: *once
    secrets:
      - { source: planner, target: /keys/planner/password }

  # Only this one needs a disk, that of the machine where the stack is deployed.
  harness:
    <<: *container
    command: python -m tipoff.docker.harness
    user: ${TIPOFF_USER:?}
    working_dir: /
    stop_grace_period: 1m
    environment:
      TIPOFF_CONTAINERS: ${TIPOFF_CONTAINERS:?}
      TIPOFF_SCENARIO: ${TIPOFF_SCENARIO:-}
      TIPOFF_OPTIONS: ${TIPOFF_OPTIONS:-}
    deploy:
      <<: *once
      placement:
        constraints: ["node.id == ${TIPOFF_NODE:?}"]
    secrets:
      - { source: harness, target: /keys/harness/password }
    volumes:
      - ${TIPOFF_RUNS:?}:/runs
      - ${TIPOFF_INPUTS:?}:/inputs:ro

networks:
  default:
    driver: overlay
    internal: true
    # MQTT crosses between machines here, passwords included.
    driver_opts: { encrypted: "" }

secrets:
  harness: { file: "${TIPOFF_KEYS:?}/harness" }
  worker: { file: "${TIPOFF_KEYS:?}/worker" }
  planner: { file: "${TIPOFF_KEYS:?}/planner" }
