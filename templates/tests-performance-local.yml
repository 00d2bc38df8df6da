spec:
  component: [sha]
  inputs:
    component:
      type: string
      default: ""
      regex: ^([A-Za-z0-9][A-Za-z0-9_.-]{0,62})?$
      description: The name of the service under test, which sets its job, artifacts and note apart from others. Empty means the project's name.
    folder:
      type: string
      default: performance-test
      description: The test folder, from the root of the repository.
    stage:
      type: string
      default: test
      description: The job's stage.
    needs:
      type: array
      default: []
      description: The jobs to wait for, such as the one that pushes the image. Empty means all earlier stages.
    rules:
      type: array
      default: []
      description: When the job runs. Empty means wherever a job without rules runs; with `needs` or `image_variable`, in merge request pipelines, on the default branch and for tags.
    tags:
      type: array
      default: []
      description: The runner's tags. Empty means the pipeline's default.
    variables:
      type: string
      default: ""
      description: Variables for the Compose file and the scripts, one `NAME=value` a line. They always get `CI_REGISTRY_IMAGE`.
    secrets:
      type: string
      default: ""
      description: The names of CI/CD variables to pass on as well, with their values masked, separated by spaces.
    image_variable:
      type: string
      default: ""
      regex: ^([A-Za-z_][A-Za-z0-9_]*)?$
      description: The variable that the Compose file takes the image's tag from. It is set to the SHA of each side's commit. CPT's `COMPONENT_MR_CI_COMMIT_SHA` is found by itself.
    image_tag:
      type: string
      default: ""
      options: ["", full, short]
      description: The form of that SHA. Empty means short if the variable is CPT's or has `SHORT` in its name, else full.
    base_ref:
      type: string
      default: ""
      description: The commit, branch or tag to compare with. Empty means the merge base in a merge request; `none` means no comparison.
    base_variables:
      type: string
      default: ""
      description: Variables that differ for base, one `NAME=value` a line.
    budget:
      type: string
      default: ""
      description: The time allowed for each test's comparison, such as `2m`. Empty means that of `cperf.yml`, else 60 s.
    judging_jobs:
      type: number
      default: 1
      description: How many cperf jobs judge one merge request, and so share its 1% chance of a false alarm.
    blocking:
      type: boolean
      default: false
      description: Whether a regression or a broken limit fails the pipeline. Otherwise it is a warning.
    allow:
      type: string
      default: ""
      description: What the Compose file may use of `privileged`, `host-network` and `docker-socket`, separated by spaces.
    keep_samples:
      type: boolean
      default: false
      description: Whether the artifacts hold k6's raw samples, at about 130 bytes a request. `influx-writer --run` needs them to send a run later.
    dind:
      type: boolean
      default: true
      description: Whether the job brings a Docker-in-Docker service. Otherwise it uses the runner's own `DOCKER_HOST` or socket.
    dind_image:
      type: string
      default: docker:28.5.1-dind
      description: The image of that service.
    image:
      type: string
      default: $CI_REGISTRY/cperf/cperf:$CPERF_SHA
      description: The job's image. `$CPERF_SHA` is the commit of cperf that the include resolved to.
---
# Interpolation has no conditionals, so an input picks a hidden job by its name.
# Several includes share these jobs: each holds only what its name fixes.

# `needs: []` would start the job at once, and `tags: []` would drop the
# pipeline's default. For an empty list, the second key replaces the first.
".cperf-needs:$[[ inputs.needs ]]":
  needs: $[[ inputs.needs ]]
".cperf-needs:[]":
  variables: {}
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}

# A rule for merge requests would create a pipeline for this job alone, and that one
# would decide the merge. Without rules, the job joins the pipelines that the project has.
# One that depends on another job cannot do that, as the other may be in fewer of them.
".cperf-rules:$[[ inputs.rules ]]:$[[ inputs.needs ]]:$[[ inputs.image_variable ]]":
  rules: $[[ inputs.rules ]]
".cperf-rules:[]:$[[ inputs.needs ]]:$[[ inputs.image_variable ]]":
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_MERGE_REQUEST_IID
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG
".cperf-rules:[]:[]:":
  variables:
    CPERF_COMPARE_BRANCH: "true"

".cperf-samples:true":
  variables: {}
".cperf-samples:false":
  artifacts:
    exclude: [cperf-out/**/samples.json.gz]

".cperf-dind:true":
  services:
    - name: $CPERF_DIND_IMAGE
      alias: docker
      variables:
        HEALTHCHECK_TCP_PORT: "2376"
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
".cperf-dind:false":
  variables: {}

# 1 is the gate and 4 a note that was not delivered. Bad input (2) and a run
# that could not measure (3) always fail the job.
".cperf-blocking:false":
  allow_failure:
    exit_codes: [1, 4]
".cperf-blocking:true":
  allow_failure:
    exit_codes: [4]

".cperf-job:$[[ inputs.component ]]":
  extends:
    - ".cperf-needs:$[[ inputs.needs ]]"
    - ".cperf-tags:$[[ inputs.tags ]]"
    - ".cperf-rules:$[[ inputs.rules ]]:$[[ inputs.needs ]]:$[[ inputs.image_variable ]]"
    - ".cperf-samples:$[[ inputs.keep_samples ]]"
    - ".cperf-dind:$[[ inputs.dind ]]"
    - ".cperf-blocking:$[[ inputs.blocking ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  interruptible: true
  variables:
    CPERF_SHA: $[[ component.sha ]]
    CPERF_DIND_IMAGE: $[[ inputs.dind_image ]]
    CPERF_COMPONENT: $[[ inputs.component ]]
    CPERF_FOLDER: $[[ inputs.folder ]]
    # GitLab damages backslashes in an input that stands inside a longer text.
    CPERF_INPUT_VARIABLES: $[[ inputs.variables ]]
    CPERF_VARIABLES: |-
      CI_REGISTRY_IMAGE=$CI_REGISTRY_IMAGE
      $CPERF_INPUT_VARIABLES
    CPERF_SECRETS: $[[ inputs.secrets ]]
    CPERF_IMAGE_VARIABLE: $[[ inputs.image_variable ]]
    CPERF_IMAGE_TAG: $[[ inputs.image_tag ]]
    CPERF_BASE_REF: $[[ inputs.base_ref ]]
    CPERF_BASE_VARIABLES: $[[ inputs.base_variables ]]
    CPERF_BUDGET: $[[ inputs.budget ]]
    CPERF_JUDGING_JOBS: $[[ inputs.judging_jobs ]]
    CPERF_ALLOW: $[[ inputs.allow ]]
  # The pipeline's defaults for these were written for another image.
  before_script: []
  after_script: []
  cache: []
  # The note is not left to after_script, whose failure a runner ignores and
  # before which gitlab-ci-local empties an isolated job's folder.
  script:
    - cperf run --out "cperf-out/$CPERF_COMPONENT" "$CPERF_FOLDER" || cperf_exit=$?
    - mr-commenter --report-missing --component "${CPERF_COMPONENT:-$CI_PROJECT_NAME}" "cperf-out/$CPERF_COMPONENT/verdict.json" || cperf_exit=${cperf_exit:-4}
    - |
      if [ -n "${CPERF_INFLUX_URL:-}" ]; then
        influx-writer --run "cperf-out/$CPERF_COMPONENT/run" --verdict "cperf-out/$CPERF_COMPONENT/verdict.json" "cperf-out/$CPERF_COMPONENT/results.json" ||
          echo "warning: InfluxDB did not get this run; influx-writer can send the job's artifacts later" >&2
      fi
    - exit "${cperf_exit:-0}"
  artifacts:
    when: always

# Exactly one of two jobs enters a pipeline: tests:performance without a
# component, and tests:performance:NAME with one.
".cperf-if-unnamed:$[[ inputs.component ]]":
  rules: [when: never]
".cperf-if-unnamed:":
  variables: {}
".cperf-if-named:$[[ inputs.component ]]":
  variables: {}
".cperf-if-named:":
  rules: [when: never]

".cperf-unnamed:$[[ inputs.component ]]":
  extends: [".cperf-job:$[[ inputs.component ]]", ".cperf-if-unnamed:$[[ inputs.component ]]"]
  artifacts:
    paths: [cperf-out/]
".cperf-named:$[[ inputs.component ]]":
  extends: [".cperf-job:$[[ inputs.component ]]", ".cperf-if-named:$[[ inputs.component ]]"]
  artifacts:
    paths:
      - cperf-out/$[[ inputs.component ]]/

"tests:performance$[[ inputs.component ]]":
  extends: ".cperf-unnamed:$[[ inputs.component ]]"
  artifacts:
    expose_as: cperf report
    reports:
      junit: cperf-out/junit.xml
      metrics: cperf-out/metrics.txt
      # GitLab reads one such report a pipeline. If named components had one
      # each, its widget could compare one component with another.
      load_performance: cperf-out/load-performance.json

"tests:performance:$[[ inputs.component ]]":
  extends: ".cperf-named:$[[ inputs.component ]]"
  artifacts:
    expose_as: cperf report
    reports:
      junit: cperf-out/$[[ inputs.component ]]/junit.xml
      metrics: cperf-out/$[[ inputs.component ]]/metrics.txt
