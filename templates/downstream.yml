spec:
  component: [sha]
  inputs:
    registry:
      type: string
      default: $CI_REGISTRY/cperf/cperf
      description: The repository of the jobs' image; its tag is the commit of cperf that the include resolved to. Write it out, as a trigger can override any variable.
    tags:
      type: array
      default: []
      description: The runners' tags. Empty means the pipeline's default.
    timeout:
      type: string
      default: 1h
      description: The timeout of the job that runs the tests. Keep it below the VMs' `max_run_time`.
    audience:
      type: string
      default: cperf
      description: The `aud` of the ID token, which the workload identity provider must allow.
    expire_in:
      type: string
      default: 30 days
      description: How long reports and samples are kept.
---
# This is a project's whole pipeline, so it may set what is global.
workflow:
  # Each pipeline on this one ref is another merge request's.
  auto_cancel:
    on_new_commit: none
  rules:
    # These act on a shell, git, the loader or the runner before cperf can drop them.
    - if: $BASH_ENV || $SHELLOPTS || $PS4 || $PATH || $HOME || $TMPDIR || $LD_PRELOAD || $LD_LIBRARY_PATH || $LD_AUDIT
      when: never
    - if: $CI_DEBUG_TRACE || $CI_DEBUG_SERVICES || $SSL_CERT_FILE || $SSL_CERT_DIR || $GIT_SSL_NO_VERIFY || $GIT_CLONE_PATH || $GIT_STRATEGY || $GIT_CHECKOUT
      when: never
    - if: $GIT_CONFIG_COUNT || $GIT_CONFIG_PARAMETERS || $GIT_CONFIG_GLOBAL || $GIT_EXEC_PATH || $GIT_ASKPASS || $GIT_SSH_COMMAND || $GIT_FETCH_EXTRA_FLAGS || $GIT_CLONE_EXTRA_FLAGS || $GIT_CLEAN_FLAGS
      when: never
    - when: always

stages: [fetch, validate, provision, run, finish]

# `tags: []` would drop the pipeline's default. For an empty list, the second key replaces the first.
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}

.cperf-central:
  extends: ".cperf-tags:$[[ inputs.tags ]]"
  image:
    name: $[[ inputs.registry ]]:$[[ component.sha ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  interruptible: false
  timeout: 20m
  rules:
    # PROJECT_ID is part of an environment's name, so it must not expand to anything else.
    - if: $CI_PIPELINE_SOURCE == "pipeline" && $PROJECT_ID =~ /^[0-9]+$/
  environment:
    action: access
  artifacts:
    when: always
    access: developer
    expire_in: 1 day

.cperf-cloud:
  extends: .cperf-central
  environment:
    name: cperf/cloud
  id_tokens:
    CPERF_GCP_ID_TOKEN:
      aud: $[[ inputs.audience ]]
  # Never validate or run: a job's artifacts can replace files and set variables.
  dependencies: [fetch]

fetch:
  extends: .cperf-central
  stage: fetch
  environment:
    name: cperf/bot
  script:
    - handover fetch
  artifacts:
    paths: [cperf-out/fetch]

validate:
  extends: .cperf-central
  stage: validate
  environment:
    name: cperf/tests/$PROJECT_ID
  dependencies: [fetch]
  script:
    - handover validate
  artifacts:
    paths: [cperf-out/validate]

provision:
  extends: .cperf-cloud
  stage: provision
  script:
    - handover provision
  artifacts:
    paths: [cperf-out/provision]

run:
  extends: .cperf-central
  stage: run
  timeout: $[[ inputs.timeout ]]
  environment:
    name: cperf/tests/$PROJECT_ID
  dependencies: [fetch, validate, provision]
  script:
    - handover run
  artifacts:
    expire_in: $[[ inputs.expire_in ]]
    paths: [cperf-out/run]

destroy:
  extends: .cperf-cloud
  stage: finish
  when: always
  retry: 2
  script:
    - handover destroy
  artifacts:
    paths: [cperf-out/destroy]

report:
  extends: .cperf-central
  stage: finish
  when: always
  environment:
    name: cperf/bot
  dependencies: [fetch, validate, provision, run]
  script:
    # Runners before 18.11.4 turn any other exit code into 1, unless the script exits with it.
    - handover report || exit $?
  # 1 is the gate and 4 a note that was not delivered. A gate that blocks is 5.
  allow_failure:
    exit_codes: [1, 4]
  artifacts:
    expire_in: $[[ inputs.expire_in ]]
    paths: [cperf-out/report]
    reports:
      junit: cperf-out/report/junit.xml
