"""Containers, driven from outside (`--on docker`), or from within (`docker compose up`, Swarm)."""
