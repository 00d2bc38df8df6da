# docs/development.md describes these targets.

PKG ?= ./...
ARGS ?=
# Property tests draw the same cases on every run; 0 draws new ones.
export RAPID_SEED ?= 1
# With -race, every test program and each command of a transcript would wait a second before it exits.
export GORACE ?= atexit_sleep_ms=0

.PHONY: build dist demo packages test test-short test-job-image lint bench bench-overhead bench-provision bench-bisect calibrate

build:
	go build -o bin/ ./cmd/...

dist:
	@.ci/dist

demo:
	go build -o bin/ ./cmd/cperf
	@.ci/with-tools k6 -- .ci/demo

# program or program:package
packages:
	@.ci/with-packages curl dockerd:docker.io git git-crypt git-lfs ip:iproute2 npm openssl rsync \
		sshd:openssh-server tinyproxy:tinyproxy-bin -- true

# -count=1, because Go's test cache knows nothing of k6, Docker or the built binaries.
test: packages
	@.ci/with-tools gotestsum k6 docker-compose influxd node gitlab-ci-local -- .ci/with-docker \
		gotestsum --format standard-quiet -- -count=1 -timeout 40m $(ARGS) $(PKG)

# -vet=off, because lint runs go vet.
test-short:
	go test -short -vet=off $(ARGS) $(PKG)

test-job-image: packages
	@.ci/with-packages debootstrap docker-registry -- .ci/with-tools k6 docker-compose docker-buildx py-spy rbspy node gitlab-ci-local -- \
		.ci/with-docker sh -c '.ci/job-image && CPERF_TEST_RUNNER_DOCKER_HOST=$$CPERF_TEST_DOCKER_HOST CPERF_TEST_DOCKER_HOST= .ci/with-docker \
		go test -count=1 -timeout 30m -tags jobimage -run TestTheJobRunsInItsImage $(ARGS) ./tools/e2e'

lint:
	@.ci/with-tools golangci-lint -- .ci/lint

# One package at a time, so that none is timed while another is compiled.
bench:
	@.ci/with-tools k6 duckdb jq -- go test -p 1 -run '^$$' -bench . -benchmem -timeout 1h $(PKG) $(ARGS)

bench-overhead:
	go build -o bin/ ./cmd/cperf ./tools/bench/overhead
	$(MAKE) -C examples/search
	@.ci/with-tools k6 docker-compose -- .ci/with-docker bin/overhead $(ARGS)

bench-provision:
	go build -o bin/ ./cmd/validator ./cmd/gcp-provisioner ./cmd/load-runner
	$(MAKE) -C examples/search
	@.ci/with-tools k6 docker-compose -- .ci/with-docker \
		go test ./tools/bench/provision -bench . -benchtime 1x -bin '$(CURDIR)/bin' $(ARGS)

bench-bisect:
	go build -o bin/ ./cmd/cperf ./tools/bench/bisect
	@.ci/with-tools k6 -- bin/bisect $(ARGS)

calibrate:
	go build -o bin/ ./cmd/cperf ./tools/calibrate
	for service in go orders; do CGO_ENABLED=0 GOOS=linux go build -C tools/calibrate/testdata/$$service -o bin/service . || exit; done
	@.ci/with-tools k6 docker-compose node py-spy rbspy -- .ci/with-docker bin/calibrate $(ARGS)
