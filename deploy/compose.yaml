# Makes `docker compose up` work from here too. The services are at the top of the checkout, where relative
# paths start: Compose 2.26 cannot include a file from here and resolve its paths there.
name: tipoff

include:
  - ../compose.yaml
