spec:
  component: [sha]
  inputs:
    component:
      type: string
      default: ""
      regex: ^([A-Za-z0-9][A-Za-z0-9_.-]{0,62})?$
      description: The name of the service under test, which sets its jobs and issues apart from others. Empty means the project's name.
    folder:
      type: string
      default: performance-test
      description: The test folder, from the root of the repository.
    file:
      type: string
      default: ""
      description: The list of versions. Empty means `versions.yml` in the test folder, else at the root.
    stage:
      type: string
      default: test
      description: The stage of the job that generates the child pipeline, and of the one that starts it.
    rules:
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      description: When the comparison runs. By default, on a schedule and from the New pipeline page.
    tags:
      type: array
      default: []
      description: The runners' tags. The child pipeline does not inherit the pipeline's default.
    timeout:
      type: string
      default: ""
      description: The timeout of each job that measures, such as `3h`. Empty means the project's.
    budget:
      type: string
      default: ""
      description: The time allowed for each test of each pair, such as `5m`. Empty means that of `cperf.yml`, else 60 s.
    variables:
      type: string
      default: ""
      description: Variables for the Compose file and the scripts, one `NAME=value` a line. They always get `CI_REGISTRY_IMAGE`.
    secrets:
      type: string
      default: ""
      description: The names of CI/CD variables to pass on as well, with their values masked, separated by spaces.
    allow:
      type: string
      default: ""
      description: What the Compose file may use of `privileged`, `host-network` and `docker-socket`, separated by spaces.
    issues:
      type: boolean
      default: true
      description: Whether a degradation opens an issue, and a recovery closes it. This needs `CPERF_GITLAB_TOKEN`.
    wiki:
      type: string
      default: ""
      description: The title of a wiki page to keep up to date. Empty means none.
    pages:
      type: boolean
      default: false
      description: Whether the site is deployed to GitLab Pages, where it replaces the project's own. It is always an artifact.
    dry_run:
      type: boolean
      default: false
      description: Whether issues, the wiki page and the Slack message are only shown in the job's log.
    dind:
      type: boolean
      default: true
      description: Whether the jobs bring a Docker-in-Docker service. Otherwise they use the runner's own `DOCKER_HOST` or socket.
    dind_image:
      type: string
      default: docker:28.5.1-dind
      description: The image of that service.
    image:
      type: string
      default: $CI_REGISTRY/cperf/cperf:$CPERF_SHA
      description: The jobs' image. `$CPERF_SHA` is the commit of cperf that the include resolved to.
---
# Interpolation has no conditionals, and a variable must be text, so an input
# picks a hidden job by its name. Several includes share these jobs.
".cperf-tags:$[[ inputs.tags ]]":
  tags: $[[ inputs.tags ]]
".cperf-tags:[]":
  variables: {}
".cperf-versions-dind:true":
  variables: {CPERF_DIND: "true"}
".cperf-versions-dind:false":
  variables: {CPERF_DIND: "false"}
".cperf-versions-pages:true":
  variables: {CPERF_PAGES: "true"}
".cperf-versions-pages:false":
  variables: {CPERF_PAGES: "false"}
".cperf-versions-issues:true":
  variables: {CPERF_ISSUES: "true"}
".cperf-versions-issues:false":
  variables: {CPERF_ISSUES: "false"}
".cperf-versions-dry-run:true":
  variables: {CPERF_DRY_RUN: "true"}
".cperf-versions-dry-run:false":
  variables: {CPERF_DRY_RUN: "false"}

".cperf-versions-plan:$[[ inputs.component ]]":
  extends:
    - ".cperf-tags:$[[ inputs.tags ]]"
    - ".cperf-versions-dind:$[[ inputs.dind ]]"
    - ".cperf-versions-pages:$[[ inputs.pages ]]"
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags]
  variables:
    CPERF_SHA: $[[ component.sha ]]
    CPERF_FOLDER: $[[ inputs.folder ]]
    CPERF_VERSIONS_FILE: $[[ inputs.file ]]
    CPERF_JOB_IMAGE: $[[ inputs.image ]]
    # The space turns the list into text.
    CPERF_JOB_TAGS: "$[[ inputs.tags ]] "
    CPERF_JOB_TIMEOUT: $[[ inputs.timeout ]]
    CPERF_DIND_IMAGE: $[[ inputs.dind_image ]]
  script:
    - version-matrix pipeline --out cperf-versions -- "$CPERF_FOLDER"
  artifacts:
    paths: [cperf-versions/pipeline.yml]

# These variables reach the child's jobs without being written to an artifact.
".cperf-versions-trigger:$[[ inputs.component ]]":
  extends:
    - ".cperf-versions-issues:$[[ inputs.issues ]]"
    - ".cperf-versions-dry-run:$[[ inputs.dry_run ]]"
  stage: $[[ inputs.stage ]]
  # Two comparisons at once could both open the same issue.
  resource_group: version-compare-$[[ inputs.component ]]
  variables:
    CPERF_COMPONENT: $[[ inputs.component ]]
    CPERF_VARIABLES: CI_REGISTRY_IMAGE=$CI_REGISTRY_IMAGE
    # A trigger's own expansion would damage $$ and %, so version-matrix does it.
    CPERF_UNEXPANDED_VARIABLES:
      value: $[[ inputs.variables ]]
      expand: false
    CPERF_SECRETS: $[[ inputs.secrets ]]
    CPERF_BUDGET: $[[ inputs.budget ]]
    CPERF_ALLOW: $[[ inputs.allow ]]
    CPERF_WIKI: $[[ inputs.wiki ]]

# Exactly one job of each two enters a pipeline: the first without a component,
# and the second, which ends in :NAME, with one.
"version-plan$[[ inputs.component ]]":
  extends: ".cperf-versions-plan:$[[ inputs.component ]]"
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]

"version-plan:$[[ inputs.component ]]":
  extends: ".cperf-versions-plan:$[[ inputs.component ]]"
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]

"version-compare$[[ inputs.component ]]":
  extends: ".cperf-versions-trigger:$[[ inputs.component ]]"
  needs: ["version-plan$[[ inputs.component ]]"]
  rules:
    - if: '"$[[ inputs.component ]]" != ""'
      when: never
    - $[[ inputs.rules ]]
  trigger:
    include:
      - artifact: cperf-versions/pipeline.yml
        job: version-plan$[[ inputs.component ]]
    strategy: mirror
    forward: {pipeline_variables: true}

"version-compare:$[[ inputs.component ]]":
  extends: ".cperf-versions-trigger:$[[ inputs.component ]]"
  needs: ["version-plan:$[[ inputs.component ]]"]
  rules:
    - if: '"$[[ inputs.component ]]" == ""'
      when: never
    - $[[ inputs.rules ]]
  trigger:
    include:
      - artifact: cperf-versions/pipeline.yml
        job: version-plan:$[[ inputs.component ]]
    strategy: mirror
    forward: {pipeline_variables: true}
