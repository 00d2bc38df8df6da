spec:
  component: [sha]
  inputs:
    component:
      type: string
      default: ""
      regex: ^([A-Za-z0-9][A-Za-z0-9_.-]{0,62})?$
      description: The same `component` as in the include that opens the issues.
    folder:
      type: string
      default: performance-test
      description: The test folder, from the root of the repository.
    stage:
      type: string
      default: .post
      description: The job's stage. The job starts as soon as those that open issues end.
    rules:
      type: array
      default:
        - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      description: When the job runs. By default, on the default branch. It ends at once if no issue is waiting.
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
    budget:
      type: string
      default: ""
      description: The time allowed for each test's comparison, such as `2m`. Empty means that of `cperf.yml`, else 60 s.
    allow:
      type: string
      default: ""
      description: What the Compose file may use of `privileged`, `host-network` and `docker-socket`, separated by spaces.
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
# Several includes share these jobs.
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}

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

".cperf-bisect:$[[ inputs.component ]]":
  extends:
    - ".cperf-tags:$[[ inputs.tags ]]"
    - ".cperf-dind:$[[ inputs.dind ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  # Two jobs at once would both bisect the same issue.
  resource_group: cperf-bisect-$[[ inputs.component ]]
  when: always
  # It is about earlier commits, and must not hold up this one.
  allow_failure: true
  interruptible: false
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
    CPERF_BUDGET: $[[ inputs.budget ]]
    CPERF_ALLOW: $[[ inputs.allow ]]
  script:
    - cperf bisect --issues --out cperf-bisect "$CPERF_FOLDER"
  artifacts:
    when: always
    paths: [cperf-bisect/]
    exclude: [cperf-bisect/**/samples.json.gz]

# Exactly one of these two enters a pipeline: performance:bisect without a
# component, and performance:bisect:NAME with one.
"performance:bisect$[[ inputs.component ]]":
  extends: ".cperf-bisect:$[[ inputs.component ]]"
  needs:
    - {job: "baseline:update$[[ inputs.component ]]", optional: true, artifacts: false}
    - {job: "version-compare$[[ inputs.component ]]", optional: true, artifacts: false}
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]

"performance:bisect:$[[ inputs.component ]]":
  extends: ".cperf-bisect:$[[ inputs.component ]]"
  needs:
    - {job: "baseline:update:$[[ inputs.component ]]", optional: true, artifacts: false}
    - {job: "version-compare:$[[ inputs.component ]]", optional: true, artifacts: false}
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]
