# The image of the templates' jobs. docs/install.md describes it.
ARG IMAGE_PREFIX=
ARG K6_RELEASE=1.2.3
ARG GO_IMAGE=${IMAGE_PREFIX}library/golang:1.26.8-bookworm
ARG BASE_IMAGE=${IMAGE_PREFIX}library/debian:12.12-slim
ARG DOCKER_IMAGE=${IMAGE_PREFIX}library/docker:28.5.1-cli
ARG COMPOSE_IMAGE=${IMAGE_PREFIX}docker/compose-bin:v5.5.1
ARG K6_IMAGE=${IMAGE_PREFIX}grafana/k6:${K6_RELEASE}
ARG RBSPY_IMAGE=${IMAGE_PREFIX}rbspy/rbspy:0.45.0-musl
ARG PYTHON_IMAGE=${IMAGE_PREFIX}library/python:3.13-slim-bookworm

FROM ${DOCKER_IMAGE} AS docker
FROM ${COMPOSE_IMAGE} AS compose
FROM ${K6_IMAGE} AS k6
FROM ${RBSPY_IMAGE} AS rbspy

# py-spy has no image. Its wheel holds one program, which needs no Python.
FROM ${PYTHON_IMAGE} AS py-spy
ARG PIP_INDEX_URL
RUN pip install --only-binary :all: --target /out py-spy==0.4.2

# Go cross-compiles, so this stage is never emulated. The fallback is for builders without BuildKit.
FROM --platform=${BUILDPLATFORM:-linux} ${GO_IMAGE} AS build
ARG GOPROXY
ARG GOSUMDB
ARG K6_RELEASE
WORKDIR /licences/k6
# k6's image does not hold its licence; its Go module does.
RUN go mod download "go.k6.io/k6@v$K6_RELEASE" && \
    cp "$(go env GOMODCACHE)/go.k6.io/k6@v$K6_RELEASE/LICENSE.md" . && \
    printf '%s\n' \
      "This image holds k6 $K6_RELEASE by Grafana Labs, unmodified, as /usr/local/bin/k6." \
      "k6 is under the GNU Affero General Public License, version 3: see LICENSE.md." \
      "Its source: https://github.com/grafana/k6/tree/v$K6_RELEASE" \
      "cperf runs k6 as a separate program, and links none of its code." >NOTICE
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN PLATFORMS="linux/${TARGETARCH:-$(go env GOARCH)}" .ci/dist && \
    mkdir /out && tar -xzf dist/*.tar.gz -C /out --strip-components=1

FROM ${BASE_IMAGE}
RUN apt-get update && \
    apt-get install --yes --no-install-recommends ca-certificates git git-crypt git-lfs && \
    rm -rf /var/lib/apt/lists/*
# Without Buildx, Compose could not build a Dockerfile that needs BuildKit.
COPY --from=docker /usr/local/bin/docker /usr/local/bin/
COPY --from=docker /usr/local/libexec/docker/cli-plugins/docker-buildx /usr/local/libexec/docker/cli-plugins/
COPY --from=compose /docker-compose /usr/local/libexec/docker/cli-plugins/
COPY --from=k6 /usr/bin/k6 /usr/local/bin/
COPY --from=rbspy /usr/bin/rbspy /usr/local/bin/
COPY --from=py-spy /out/bin/py-spy /usr/local/bin/
COPY --from=build /licences/ /usr/share/doc/
# In one folder, because handover and version-matrix look for the others beside themselves.
COPY --from=build /out/ /usr/local/bin/
ENV K6_NO_USAGE_REPORT=true
# A program that cannot start on this platform fails the build, not a user's job.
RUN ln -s ../libexec/docker/cli-plugins/docker-compose /usr/local/bin/ && \
    cperf --version && k6 version && docker compose version && docker buildx version && git-crypt --version && git lfs version && \
    py-spy --version && rbspy --version
CMD ["cperf", "--help"]
