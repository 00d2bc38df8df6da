spec:
  component: [sha]
  inputs:
    project:
      type: string
      description: The full path of a new project for the seeded jobs, such as `perf/ci-load`.
    api_url:
      type: string
      default: $CI_API_V4_URL
      description: The API of the GitLab to load. By default, the one that runs the job.
    pipelines:
      type: number
      default: 20
      description: How many pipelines to seed.
    jobs:
      type: number
      default: 50
      description: How many jobs each has.
    max_jobs:
      type: number
      default: 2000
      description: The cap on pipelines times jobs.
    trace_size:
      type: string
      default: 64KiB
      description: The size of each job's log.
    artifact_size:
      type: string
      default: 64KiB
      description: The size of each job's archive.
    public:
      type: boolean
      default: false
      description: Make the project public, and test its web pages too.
    rate:
      type: number
      default: 10
      description: Requests a second.
    duration:
      type: string
      default: 30s
      description: The length of each test.
    keep:
      type: boolean
      default: false
      description: Keep the project for the next run, instead of deleting it.
    stage:
      type: string
      default: test
      description: The job's stage.
    rules:
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      description: When the job runs. By default, in scheduled pipelines and those started by hand.
    tags:
      type: array
      default: []
      description: The runner's tags. Empty means the pipeline's default.
    image:
      type: string
      default: $CI_REGISTRY/cperf/cperf:$CPERF_SHA
      description: The job's image. `$CPERF_SHA` is the commit of cperf that the include resolved to.
---
# `tags: []` would drop the pipeline's default. For an empty list, the second key replaces the first.
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}

ci-api:load:
  extends: ".cperf-tags:$[[ inputs.tags ]]"
  stage: $[[ inputs.stage ]]
  rules: $[[ inputs.rules ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  interruptible: false
  # Two seeders in one project would delete each other's unfinished pipelines.
  resource_group: ci-api-load
  variables:
    CPERF_SHA: $[[ component.sha ]]
    CPERF_SEED_PROJECT: $[[ inputs.project ]]
    CPERF_SEED_API_URL: $[[ inputs.api_url ]]
    CPERF_SEED_PIPELINES: $[[ inputs.pipelines ]]
    CPERF_SEED_JOBS: $[[ inputs.jobs ]]
    CPERF_SEED_MAX_JOBS: $[[ inputs.max_jobs ]]
    CPERF_SEED_TRACE_SIZE: $[[ inputs.trace_size ]]
    CPERF_SEED_ARTIFACT_SIZE: $[[ inputs.artifact_size ]]
    # GitLab takes no boolean as a variable's value, so these two travel as one text.
    CPERF_SEED_SWITCHES: public=$[[ inputs.public ]] keep=$[[ inputs.keep ]]
    CPERF_VARIABLES: |-
      RATE=$[[ inputs.rate ]]
      DURATION=$[[ inputs.duration ]]
  script:
    - ': "${GITLAB_READ_TOKEN:?set it to an access token of read_api scope}"'
    - case "$CPERF_SEED_SWITCHES" in public=true*) export CPERF_SEED_PUBLIC=true ;; esac
    - |
      ci-seeder seed --out cperf-out/ci-api/seed.json &&
        ci-seeder pack --seed cperf-out/ci-api/seed.json cperf-out/ci-api/pack &&
        cperf run --secret GITLAB_READ_TOKEN --out cperf-out/ci-api cperf-out/ci-api/pack || cperf_exit=$?
    - case "$CPERF_SEED_SWITCHES" in *keep=false) ci-seeder clean ;; esac
    - exit "${cperf_exit:-0}"
  artifacts:
    when: always
    paths: [cperf-out/ci-api]
    exclude: [cperf-out/ci-api/**/samples.json.gz]
    reports:
      junit: cperf-out/ci-api/junit.xml
