ARG BASE_IMAGE=python:3.12-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY constraints.txt pyproject.toml README.md ./
COPY repair repair
RUN python3 -m venv /build \
    && /build/bin/pip install --no-cache-dir --constraint constraints.txt hatchling \
    && /build/bin/pip wheel --no-cache-dir --no-deps --no-build-isolation --wheel-dir /wheel . \
    && python3 -m venv --without-pip /opt/olm-repair \
    && /build/bin/pip --python /opt/olm-repair/bin/python install --no-cache-dir --constraint constraints.txt /wheel/*.whl

FROM ${BASE_IMAGE}
RUN if python3 -c 'import pip' 2>/dev/null; then python3 -m pip uninstall --yes pip setuptools wheel; fi
COPY --from=build /opt/olm-repair /opt/olm-repair
ENV PATH=/opt/olm-repair/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
ENTRYPOINT ["olm-repair"]
