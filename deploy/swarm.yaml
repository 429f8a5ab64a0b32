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

  peer:
    <<: *container
    command: python -m tipoff.docker.member
    deploy:
      <<: *once
      replicas: ${TIPOFF_CONTAINERS:?}

  # Idle unless the scenario has a planner.
  planner:
    <<: *container
    command: python -m tipoff.docker.member
    deploy: *once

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
    volumes:
      - ${TIPOFF_RUNS:?}:/runs
      - ${TIPOFF_FILE:?}:/scenario:ro
      - ${TIPOFF_INPUTS:?}:/inputs:ro

networks:
  default:
    driver: overlay
    internal: true
    # MQTT crosses between machines here, passwords included.
    driver_opts: { encrypted: "" }
