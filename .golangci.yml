version: "2"

run:
  build-tags: [jobimage]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      mode: restricted # comments only: tests misspell keys on purpose
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # go-gitlab is frozen upstream and marked deprecated as a whole.
      - path: tools/internal/adapter/gitlab/
        linters: [staticcheck]
        text: SA1019

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
