package timer

import (
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// size is how large a generated configuration is.
type size struct{ jobs, includes int }

var sizes = map[string]size{"small": {jobs: 5}, "large": {jobs: 500, includes: 50}}

const (
	maxJobs = 5000
	// GitLab's default limit.
	maxIncludes = 150
)

var stages = []string{"build", "test", "package", "deploy"}

// The workflow rule keeps the commit's own push from starting a pipeline.
const onlyByAPI = `workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "api"
`

// files returns a configuration for the branch of that name.
func (s size) files(name string) map[string]string {
	parts := make([]strings.Builder, max(s.includes, 1))
	for number := range s.jobs {
		parts[number%len(parts)].WriteString(idleJob(number, name))
	}
	if s.includes == 0 {
		return map[string]string{gitlab.ConfigFile: onlyByAPI + preamble() + parts[0].String()}
	}
	files, root := map[string]string{}, onlyByAPI+preamble()+"include:\n"
	for i := range parts {
		path := fmt.Sprintf("%s/part-%d.yml", name, i+1)
		files[path], root = parts[i].String(), root+"  - local: /"+path+"\n"
	}
	files[gitlab.ConfigFile] = root
	return files
}

// inline returns the same jobs as one text, for a dry run, which simulates a push and has no files to include.
func (s size) inline(name string) string {
	var text strings.Builder
	text.WriteString(preamble())
	for number := range s.jobs {
		text.WriteString(idleJob(number, name))
	}
	return text.String()
}

func preamble() string {
	return "stages: [" + strings.Join(stages, ", ") + `]
.shared:
  variables:
    GIT_STRATEGY: none
`
}

// idleJob cannot run: it waits for a person, and then for a runner with a tag that was made up just now.
func idleJob(number int, tag string) string {
	return fmt.Sprintf(`job-%d:
  extends: .shared
  stage: %s
  when: manual
  tags: [%s]
  rules:
    - if: $CI_COMMIT_REF_NAME
      when: manual
  variables:
    NUMBER: "%[1]d"
  script: ["true"]
`, number+1, stages[number%len(stages)], tag)
}
