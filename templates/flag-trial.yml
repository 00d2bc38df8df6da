spec:
  component: [sha]
  inputs:
    name:
      type: string
      default: trial
      regex: ^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$
      description: Names the jobs and the saved state. A new name starts a new trial.
    plan:
      type: string
      default: flag-trial.yml
      description: The trial's plan.
    stage:
      type: string
      default: test
      description: The jobs' stage.
    rules:
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "schedule"
      description: When a step runs. By default, in scheduled pipelines.
    tags:
      type: array
      default: []
      description: The runner's tags. Empty means the pipeline's default.
    timeout:
      type: string
      default: 3h
      description: The step's timeout. It must be longer than two windows.
    image:
      type: string
      default: $CI_REGISTRY/cperf/cperf:$CPERF_SHA
      description: The jobs' image. `$CPERF_SHA` is the commit of cperf that the include resolved to.
---
# `tags: []` would drop the pipeline's default. For an empty list, the second key replaces the first.
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}

".cperf-trial:$[[ inputs.name ]]":
  extends: ".cperf-tags:$[[ inputs.tags ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  interruptible: false
  resource_group: flag-trial-$[[ inputs.name ]]
  variables:
    CPERF_SHA: $[[ component.sha ]]
    CPERF_TRIAL_PLAN: $[[ inputs.plan ]]
    CPERF_TRIAL_STATE: gitlab:$[[ inputs.name ]]
    CPERF_TRIAL_COPY: cperf-out/flag-trial.json
  # The switches become events on the dashboards. This cannot fail the job.
  after_script:
    - if [ -n "${CPERF_INFLUX_URL:-}" ] && [ -f "$CPERF_TRIAL_COPY" ]; then influx-writer "$CPERF_TRIAL_COPY"; fi
  rules: $[[ inputs.rules ]]

"flag-trial:$[[ inputs.name ]]":
  extends: ".cperf-trial:$[[ inputs.name ]]"
  needs: []
  timeout: $[[ inputs.timeout ]]
  script:
    - flag-trial run --step -- "$CPERF_TRIAL_PLAN"

# A step that was killed or timed out could not put the flags back.
"flag-trial:$[[ inputs.name ]]:restore":
  extends: ".cperf-trial:$[[ inputs.name ]]"
  needs:
    - job: flag-trial:$[[ inputs.name ]]
      artifacts: false
  when: on_failure
  variables:
    GIT_STRATEGY: none
  script:
    - flag-trial restore
