# From the top of the repository: docker build -f docker/Dockerfile -t asofdb .
ARG BASE=docker.io/library/debian:bookworm-slim

FROM $BASE AS build
ENV LANG=C.UTF-8
WORKDIR /src
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages package
COPY . .
RUN --mount=type=cache,id=ccache,target=/root/.cache/ccache scripts/package

FROM $BASE
# The user is made first, to fix its id. Any --user can fill a new volume, and then owns its files.
RUN --mount=type=bind,from=build,source=/src/build/package,target=/mnt \
    groupadd --system --gid 999 asofdb \
    && useradd --system --uid 999 --gid asofdb --home-dir /var/lib/asofdb asofdb \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        /mnt/asofdb_*.deb postgresql-client-15 xz-utils zstd \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir -p /docker-entrypoint-initdb.d /srv/asofdb/files \
    && chmod 1777 /var/lib/asofdb /srv/asofdb/files
COPY --chmod=755 docker/entrypoint docker/initialize docker/healthcheck /usr/libexec/asofdb/

ENV ASOFDB_DATA_DIR=/var/lib/asofdb ASOFDB_LISTEN=* PGHOST=127.0.0.1 PGPORT=5433 LANG=C.UTF-8
USER 999:999
VOLUME /var/lib/asofdb
EXPOSE 5433
STOPSIGNAL SIGTERM
HEALTHCHECK --interval=5s --timeout=5s --start-period=10m CMD ["/usr/libexec/asofdb/healthcheck"]
ENTRYPOINT ["/usr/libexec/asofdb/entrypoint"]
CMD ["serve"]
