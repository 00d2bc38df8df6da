# docs/development.md describes this pipeline, and docs/install.md how to release and to mirror.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG

stages: [build, test, publish, release]

variables:
  IMAGE_PREFIX: ""
  RELEASE_IMAGE: registry.gitlab.com/gitlab-org/cli:v1.114.0

.unscheduled:
  rules: &unscheduled
    - if: $CI_PIPELINE_SOURCE != "schedule"
.released:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: never
    - if: $CI_COMMIT_TAG =~ /^v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9A-Za-z.-]+)?$/
.never:
  rules: &never
    - when: never

include:
  # These run on examples/search, in the image of this commit.
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/tests-performance-local@$CI_COMMIT_SHA
    inputs:
      component: search
      folder: &folder examples/search/performance-test
      base_variables: HIGHLIGHT=true
      needs: [build-image, build-example]
      rules: *unscheduled
      image: &image $CI_REGISTRY_IMAGE:$CPERF_SHA
      dind_image: &dind ${IMAGE_PREFIX}library/docker:28.5.1-dind
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/tests-performance-parallel@$CI_COMMIT_SHA
    inputs: {component: search}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/baseline-update@$CI_COMMIT_SHA
    inputs:
      component: search
      keep: 50
      rules:
        - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_PIPELINE_SOURCE != "merge_request_event"
      image: *image
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/dotenv-vars@$CI_COMMIT_SHA
    inputs: {component: search, folder: *folder, base_ref: none, needs: [build-image, build-example], rules: *unscheduled, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/version-compare@$CI_COMMIT_SHA
    inputs: {folder: *folder, rules: *unscheduled, image: *image, dind_image: *dind}

  # These need a cloud, Slack or a powerful token. GitLab expands and checks them, and runs nothing.
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/tests-performance@$CI_COMMIT_SHA
    inputs: {component: central, project: perf/central, rules: *never, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/ci-api-load@$CI_COMMIT_SHA
    inputs: {project: perf/ci-load, rules: *never, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/pipeline-timer@$CI_COMMIT_SHA
    inputs: {rules: *never, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/flag-trial@$CI_COMMIT_SHA
    inputs: {rules: *never, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/bisect@$CI_COMMIT_SHA
    inputs: {rules: *never, image: *image}
  - component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/feedback-sync@$CI_COMMIT_SHA
    inputs: {channel: C0123456789, team: cperf, rules: *never, image: *image}

# The example's releases are in no registry, so its child pipeline is generated and not started.
version-compare:
  rules: *never

# downstream is a whole pipeline, with stages and a workflow of its own.
central-templates:
  needs: [build-image]
  rules: *unscheduled
  trigger:
    include: .gitlab/central-templates.yml
    strategy: mirror

.go:
  image: ${IMAGE_PREFIX}library/golang:1.26.8-bookworm
  interruptible: true
  rules: *unscheduled

.docker:
  image: ${IMAGE_PREFIX}library/docker:28.5.1-cli
  before_script:
    - echo "$CI_REGISTRY_PASSWORD" | docker login --username "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"

build-image:
  extends: .docker
  stage: build
  interruptible: true
  rules: *unscheduled
  services:
    - name: *dind
      alias: docker
      variables:
        HEALTHCHECK_TCP_PORT: "2376"
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
  script:
    # A release's templates name its image by the tag, and this pipeline runs them.
    - if grep -q "CPERF_SHA..${CI_COMMIT_TAG:-none}$" templates/tests-performance-local.yml; then release_tag=$CI_COMMIT_TAG; fi
    - touch /tmp/buildkitd.toml
    - |
      if [ -n "${CI_SERVER_TLS_CA_FILE:-}" ]; then
        printf '[registry."%s"]\nca = ["%s"]\n' "$CI_REGISTRY" "$CI_SERVER_TLS_CA_FILE" >/tmp/buildkitd.toml
      fi
    # Buildx takes TLS settings only from a context. BuildKit's image brings the emulator for arm64.
    - docker context create dind
    - docker buildx create --use --buildkitd-config /tmp/buildkitd.toml --driver-opt "image=${IMAGE_PREFIX}moby/buildkit:v0.25.1" dind
    - >-
      docker buildx build --push --provenance=false --platform linux/amd64,linux/arm64
      --build-arg IMAGE_PREFIX --build-arg BASE_IMAGE --build-arg GO_IMAGE --build-arg GOPROXY --build-arg GOSUMDB
      --build-arg "VERSION=${CI_COMMIT_TAG:-$CI_COMMIT_SHORT_SHA}"
      --label "org.opencontainers.image.source=$CI_PROJECT_URL"
      --label "org.opencontainers.image.revision=$CI_COMMIT_SHA"
      ${release_tag:+--tag "$CI_REGISTRY_IMAGE:$release_tag"} --tag "$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA" .

build-example:
  extends: .go
  stage: build
  script:
    - make -C examples/search
  artifacts:
    paths: [examples/search/bin]
    expire_in: 1 week

# Answers sooner than test, which repeats it, and on any runner.
test-short:
  extends: .go
  needs: []
  script:
    - make test-short ARGS=-race

# The tests start a Docker engine of their own, so the runner must be privileged.
test:
  extends: .go
  needs: []
  variables:
    CPERF_TOOLS_DIR: $CI_PROJECT_DIR/.cache/tools
    GOTESTSUM_JUNITFILE: $CI_PROJECT_DIR/.cache/junit.xml
  cache:
    key:
      files: [.ci/with-tools]
    paths: [.cache/tools]
  script:
    - .ci/run
  artifacts:
    when: always
    reports:
      junit: .cache/junit.xml

# Before a release too, so that a tag is not the first to meet a platform that does not compile.
dist:
  extends: .go
  needs: []
  script:
    - make dist VERSION="${CI_COMMIT_TAG:-$CI_COMMIT_SHORT_SHA}"

vulnerabilities:
  extends: .go
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/...

publish-image:
  extends: [.docker, .released]
  stage: publish
  dependencies: []
  script:
    - docker buildx imagetools create --tag "$CI_REGISTRY_IMAGE:$CI_COMMIT_TAG" "$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA"

publish-archives:
  extends: [.go, .released]
  stage: publish
  interruptible: false
  dependencies: []
  # Built again, as four archives come too near GitLab's default limit for an artifact.
  script:
    - make dist VERSION="$CI_COMMIT_TAG"
    - .ci/publish dist/*

# The Catalog takes only a release that this keyword made.
release:
  extends: .released
  stage: release
  image: $RELEASE_IMAGE
  dependencies: []
  variables:
    FILES: ${CI_API_V4_URL}/projects/${CI_PROJECT_ID}/packages/generic/cperf/${CI_COMMIT_TAG}
  script:
    - echo "Releasing $CI_COMMIT_TAG"
  release:
    tag_name: $CI_COMMIT_TAG
    description: "The changes are in $CI_PROJECT_URL/-/blob/$CI_COMMIT_TAG/CHANGELOG.md, and the job image is $CI_REGISTRY_IMAGE:$CI_COMMIT_TAG"
    assets:
      links:
        - {name: "Linux, amd64", link_type: package, url: "${FILES}/cperf_${CI_COMMIT_TAG}_linux_amd64.tar.gz"}
        - {name: "Linux, arm64", link_type: package, url: "${FILES}/cperf_${CI_COMMIT_TAG}_linux_arm64.tar.gz"}
        - {name: "macOS, amd64", link_type: package, url: "${FILES}/cperf_${CI_COMMIT_TAG}_darwin_amd64.tar.gz"}
        - {name: "macOS, arm64", link_type: package, url: "${FILES}/cperf_${CI_COMMIT_TAG}_darwin_arm64.tar.gz"}
        - {name: Checksums, link_type: other, url: "${FILES}/cperf_${CI_COMMIT_TAG}_checksums.txt"}
