# BASE is any Debian 12 or newer. Debian's own rclone is too old for Azure workload identity.
ARG BASE=docker.io/library/debian:13-slim
ARG RCLONE=docker.io/rclone/rclone:1.75.1

FROM ${RCLONE} AS rclone

FROM ${BASE} AS build
WORKDIR /src
COPY dev .
RUN ./dev prepare
COPY . .
RUN ./dev package

FROM ${BASE}
LABEL org.opencontainers.image.title=sparkwatch \
      org.opencontainers.image.description="Shows where Spark runs lose time and cores, and what each fix would save"
# The package names the libraries that it needs. The user comes first, so that its number is fixed.
RUN --mount=type=bind,from=build,source=/src/build,target=/mnt \
    groupadd --gid 65532 sparkwatch \
 && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /var/lib/sparkwatch sparkwatch \
 && install -d -o sparkwatch -g sparkwatch -m 770 /var/lib/sparkwatch \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /mnt/sparkwatch_*.deb \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY --from=rclone /usr/local/bin/rclone /usr/local/bin/
ENV XDG_STATE_HOME=/var/lib
USER 65532:65532
EXPOSE 18090
ENTRYPOINT ["sparkwatch"]
CMD ["watch", "/logs", "--listen=:18090"]
