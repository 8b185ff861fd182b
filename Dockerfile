FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -trimpath -ldflags="-s -w -X main.release=${VERSION}" -o /sentinel ./cmd/sentinel

FROM mambaorg/micromamba:2.3.2 AS micromamba

FROM python:3.13-slim-bookworm
# The compilers build the dependencies that come only as source, in the sandbox.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git ca-certificates build-essential pkg-config gettext libpq-dev \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 sentinel \
    && install --directory --owner sentinel /var/lib/sentinel /var/cache/sentinel /opt/sentinel /opt/sentinel/added
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY --from=build /sentinel /usr/local/bin/sentinel
USER sentinel
ENV SENTINEL_HOME=/var/lib/sentinel \
    SENTINEL_CACHE=/var/cache/sentinel \
    SENTINEL_TOOLS=/opt/sentinel \
    MAMBA_ROOT_PREFIX=/opt/sentinel/added/micromamba \
    SENTINEL_LISTEN=0.0.0.0:8080 \
    SENTINEL_WORKER_LISTEN=0.0.0.0:8080
RUN sentinel setup --tools-only
# The Pythons, servers and C libraries that repositories' tests turn out to need.
VOLUME /opt/sentinel/added
EXPOSE 8080
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/readyz', timeout=5)"]
ENTRYPOINT ["sentinel"]
CMD ["serve"]
