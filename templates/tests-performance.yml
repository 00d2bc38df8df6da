spec:
  component: [sha]
  inputs:
    project:
      type: string
      description: The central project's path, such as `perf/central`. Its default branch is triggered.
    component:
      type: string
      default: ""
      regex: ^([A-Za-z0-9][A-Za-z0-9_.-]{0,62})?$
      description: The name of the service under test, which sets its jobs and note apart from others. Empty means the project's name.
    folder:
      type: string
      default: performance-test
      description: The test folder, from the root of the repository.
    paths:
      type: string
      default: ""
      description: More files and folders to hand over, one a line, such as data whose path a script computes.
    stage:
      type: string
      default: test
      description: The stage.
    needs:
      type: array
      default: []
      description: The jobs to wait for, such as the one that pushes the image. Empty means all earlier stages.
    rules:
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_MERGE_REQUEST_IID
        - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
        - if: $CI_COMMIT_TAG
      description: When to run. By default, in merge requests, on the default branch and for tags.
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
      description: The names of the central project's variables to pass on as well, separated by spaces. Its policy must allow them.
    git_crypt_key:
      type: string
      default: ""
      regex: ^([A-Za-z_][A-Za-z0-9_]*)?$
      description: The name of the central project's variable that holds the repository's git-crypt key in base64.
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
      description: The time allowed for each test's comparison, such as `2m`, up to the policy's `max_budget`. Empty means that of `cperf.yml`, else 60 s.
    judging_jobs:
      type: number
      default: 1
      description: How many cperf jobs judge one merge request, and so share its 1% chance of a false alarm.
    blocking:
      type: boolean
      default: false
      description: Whether a regression or a broken limit fails the pipeline. Otherwise it is a warning in the central one.
    image:
      type: string
      default: $CI_REGISTRY/cperf/cperf:$CPERF_SHA
      description: The image of `dotenv-vars`. `$CPERF_SHA` is the commit of cperf that the include resolved to.
---
# The first half repeats dotenv-vars.yml, and a test keeps the two alike. In a
# nested include, gitlab-ci-local would not know the component's commit.

# Interpolation has no conditionals, so an input picks a hidden job by its name.
# For an empty list, the second key replaces the first.
".cperf-needs:$[[ inputs.needs ]]":
  needs: $[[ inputs.needs ]]
".cperf-needs:[]":
  variables: {}
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}
".cperf-pack-blocking:true":
  variables: {CPERF_BLOCKING: "true"}
".cperf-pack-blocking:false":
  variables: {CPERF_BLOCKING: "false"}

".cperf-pack:$[[ inputs.component ]]":
  extends:
    - ".cperf-needs:$[[ inputs.needs ]]"
    - ".cperf-tags:$[[ inputs.tags ]]"
    - ".cperf-pack-blocking:$[[ inputs.blocking ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  interruptible: true
  variables:
    CPERF_SHA: $[[ component.sha ]]
    CPERF_COMPONENT: $[[ inputs.component ]]
    CPERF_FOLDER: $[[ inputs.folder ]]
    CPERF_PATHS: $[[ inputs.paths ]]
    # GitLab damages backslashes in an input that stands inside a longer text.
    CPERF_INPUT_VARIABLES: $[[ inputs.variables ]]
    CPERF_VARIABLES: |-
      CI_REGISTRY_IMAGE=$CI_REGISTRY_IMAGE
      $CPERF_INPUT_VARIABLES
    CPERF_SECRETS: $[[ inputs.secrets ]]
    CPERF_GIT_CRYPT_KEY_VARIABLE: $[[ inputs.git_crypt_key ]]
    CPERF_IMAGE_VARIABLE: $[[ inputs.image_variable ]]
    CPERF_IMAGE_TAG: $[[ inputs.image_tag ]]
    CPERF_BASE_REF: $[[ inputs.base_ref ]]
    CPERF_BASE_VARIABLES: $[[ inputs.base_variables ]]
    CPERF_BUDGET: $[[ inputs.budget ]]
    CPERF_JUDGING_JOBS: $[[ inputs.judging_jobs ]]
  # A faulty test is handed over too, with its reason: the central pipeline
  # puts that in the note and fails, without a VM.
  allow_failure:
    exit_codes: [2, 3]
  script:
    # Runners before 18.11.4 turn any other exit code into 1, unless the script exits with it.
    - handover pack -- "$CPERF_FOLDER" || exit $?
  artifacts:
    when: always
    expire_in: 1 week
    # The bundle holds source code, which a project's guests may not read.
    access: developer
    paths: [cperf-handover/bundle.zip]
    reports:
      dotenv: cperf-handover/variables.env

# Exactly one of these two enters a pipeline: dotenv-vars without a component,
# and dotenv-vars:NAME with one.
"dotenv-vars$[[ inputs.component ]]":
  extends: ".cperf-pack:$[[ inputs.component ]]"
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]

"dotenv-vars:$[[ inputs.component ]]":
  extends: ".cperf-pack:$[[ inputs.component ]]"
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]

".cperf-trigger:$[[ inputs.component ]]":
  stage: $[[ inputs.stage ]]
  inherit:
    variables: false
  # The rest is in the bundle or looked up: expansion would damage free text,
  # and the central project could not believe it.
  variables:
    PROJECT_ID: $CI_PROJECT_ID
    JOB_WITH_ARTIFACTS_ID: $JOB_WITH_ARTIFACTS_ID
    COMPONENT_SERVICE_NAME: $COMPONENT_SERVICE_NAME
  trigger:
    project: $[[ inputs.project ]]
    strategy: mirror

# Exactly one of these two enters a pipeline: tests:performance without a
# component, and tests:performance:NAME with one.
"tests:performance$[[ inputs.component ]]":
  extends: ".cperf-trigger:$[[ inputs.component ]]"
  needs: ["dotenv-vars$[[ inputs.component ]]"]
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]

"tests:performance:$[[ inputs.component ]]":
  extends: ".cperf-trigger:$[[ inputs.component ]]"
  needs: ["dotenv-vars:$[[ inputs.component ]]"]
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]
