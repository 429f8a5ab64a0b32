# One image for the broker, the peers, the planner and the harness.
# The context is a checkout, or the copy of the installed packages that `tipoff run --on docker` lays out like one.
ARG BASE_IMAGE=python:3.13-slim

# The slow layers below depend on the list of requirements only, and not on the rest of pyproject.toml.
FROM ${BASE_IMAGE} AS project
COPY pyproject.toml /
RUN python -c "import pathlib, tomllib; \
project = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
pathlib.Path('/requirements.txt').write_text('\n'.join(project['dependencies'])); \
info = pathlib.Path('/opt/tipoff/tipoff-{version}.dist-info'.format_map(project)); \
info.mkdir(parents=True); \
(info / 'METADATA').write_text('Metadata-Version: 2.1\nName: tipoff\nVersion: {version}\n'.format_map(project))"
COPY broker peer planner harness /opt/tipoff/
RUN python -m compileall -qq -j 0 --invalidation-mode unchecked-hash /opt/tipoff && chmod -R a+rX /opt/tipoff

FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home tipoff \
    && printf '#!/bin/sh\nexec python -P -m tipoff "$@"\n' >/usr/local/bin/tipoff \
    && chmod +x /usr/local/bin/tipoff

COPY --from=project /requirements.txt /opt/tipoff/
COPY constraints.txt /opt/tipoff/
# Compiling on all cores, and without the libraries' tests, takes a fraction of pip's time. The official image
# lacks the standard library's bytecode too, and every container would make it anew.
RUN python -m pip install --quiet --no-cache-dir --no-compile --root-user-action ignore \
        --requirement /opt/tipoff/requirements.txt --constraint /opt/tipoff/constraints.txt \
    && python -m compileall -qq -j 0 -x '/tests?/' \
        $(python -c 'from sysconfig import get_path; print(get_path("stdlib"), get_path("purelib"))')

ENV PYTHONPATH=/opt/tipoff PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /home/tipoff
# Every role touches this file each second that it is connected to the broker.
HEALTHCHECK --interval=10s --timeout=10s --start-period=2m CMD find /tmp/connected -newermt '-20 seconds' | grep -q .
CMD ["tipoff", "--help"]
USER 10001

# An edit to the code rebuilds this one layer.
COPY --from=project /opt/tipoff /opt/tipoff
