# Makes `docker compose up` work from here. The services are in deploy/compose.yaml.
name: tipoff

include:
  - path: deploy/compose.yaml
    project_directory: .
    env_file: deploy/top.env
