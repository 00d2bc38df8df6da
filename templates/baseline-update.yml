spec:
  component: [sha]
  inputs:
    component:
      type: string
      default: ""
      regex: ^([A-Za-z0-9][A-Za-z0-9_.-]{0,62})?$
      description: The same `component` as in the include of the tests.
    store:
      type: string
      default: gitlab
      description: Where the history is kept, as for `--store`. Of several, separated by commas, all are written and the first is read.
    stage:
      type: string
      default: .post
      description: The job's stage. The job starts as soon as the tests end.
    rules:
      type: array
      default:
        - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
        - if: $CI_COMMIT_TAG
      description: When the job runs. By default, on the default branch and for tags. No other run is ever recorded.
    tags:
      type: array
      default: []
      description: The runner's tags. Empty means the pipeline's default.
    pin:
      type: string
      default: ""
      description: A shell pattern, such as `v*.0.0`. The run of a tag that matches is pinned.
    keep:
      type: number
      default: 0
      description: How many runs of the default branch to keep. 0 keeps all.
    keep_days:
      type: number
      default: 0
      description: How many days of them to keep, counted back from the newest. 0 keeps all.
    keep_tags:
      type: number
      default: 0
      description: How many runs of tags to keep. 0 keeps all.
    issues:
      type: boolean
      default: true
      description: Whether a change point for the worse opens an issue, and a recovery closes it. This needs `CPERF_GITLAB_TOKEN`.
    labels:
      type: string
      default: ""
      description: Labels for those issues, separated by commas.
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

# This merges into the tests' job, so that it reads what this one writes.
".cperf-job:$[[ inputs.component ]]":
  variables:
    CPERF_STORE: $[[ inputs.store ]]

# A variable must be text, so the input picks a hidden job by its name.
".cperf-baseline-issues:true":
  variables: {CPERF_ISSUES: "true"}
".cperf-baseline-issues:false":
  variables: {CPERF_ISSUES: "false"}

".cperf-baseline:$[[ inputs.component ]]":
  extends:
    - ".cperf-tags:$[[ inputs.tags ]]"
    - ".cperf-baseline-issues:$[[ inputs.issues ]]"
  # Two jobs at once could both open the same issue. Their order does not matter.
  resource_group: cperf-baseline-$[[ inputs.component ]]
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  # A run that failed the gate belongs in the history too.
  when: always
  # A store that is down must not hold up a release.
  allow_failure: true
  interruptible: false
  variables:
    # A shallow clone does not know a commit's depth.
    GIT_DEPTH: "0"
    GIT_LFS_SKIP_SMUDGE: "1"
    CPERF_SHA: $[[ component.sha ]]
    CPERF_COMPONENT: $[[ inputs.component ]]
    CPERF_STORE: $[[ inputs.store ]]
    CPERF_PIN_TAGS: $[[ inputs.pin ]]
    CPERF_KEEP: $[[ inputs.keep ]]
    CPERF_KEEP_DAYS: $[[ inputs.keep_days ]]
    CPERF_KEEP_TAGS: $[[ inputs.keep_tags ]]
    CPERF_ISSUE_LABELS: $[[ inputs.labels ]]
  script:
    - case "${CI_COMMIT_TAG:-}" in "") ;; $CPERF_PIN_TAGS) export CPERF_PIN=true ;; esac
    - baseline-keeper update --page "cperf-out/$CPERF_COMPONENT/history.html" "cperf-out/$CPERF_COMPONENT/results.json"
    - |
      if [ -n "${CPERF_INFLUX_URL:-}" ]; then
        baseline-keeper get --out cperf-out/trend.json && influx-writer cperf-out/trend.json ||
          echo "warning: InfluxDB did not get the change points; the next run sends them" >&2
      fi
    - if [ "$CPERF_ISSUES" = true ]; then baseline-keeper issues; fi
  artifacts:
    when: always
    paths:
      - cperf-out/$[[ inputs.component ]]/history.html

# Exactly one of these two enters a pipeline: baseline:update without a
# component, and baseline:update:NAME with one.
"baseline:update$[[ inputs.component ]]":
  extends: ".cperf-baseline:$[[ inputs.component ]]"
  needs:
    - job: tests:performance$[[ inputs.component ]]
      optional: true
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]
  artifacts:
    paths: [cperf-out/history.html]

"baseline:update:$[[ inputs.component ]]":
  extends: ".cperf-baseline:$[[ inputs.component ]]"
  needs:
    - job: tests:performance:$[[ inputs.component ]]
      optional: true
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]
