package timer

import (
	"cmp"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	maxCount    = 1000
	largeTarget = 5 * time.Second
	smallTarget = 400 * time.Millisecond
)

type probeFlags struct {
	APIURL   string            `name:"api-url" placeholder:"URL" from:"CPERF_TIMER_API_URL,CI_API_V4_URL" help:"GitLab's API."`
	Project  string            `placeholder:"ID-OR-PATH" from:"CPERF_TIMER_PROJECT" help:"The project to create pipelines in."`
	Ref      string            `placeholder:"REF" from:"CPERF_TIMER_REF" help:"The branch whose configuration is timed. With a generated one, the branch to start from."`
	Variable map[string]string `placeholder:"K=V" mapsep:"none" help:"A pipeline variable. May be repeated."`
	Generate string            `placeholder:"small|large" from:"CPERF_TIMER_GENERATE" help:"Time a generated configuration, in which no job can run: 5 jobs, or 500 in 50 includes."`
	Jobs     *int              `placeholder:"N" help:"Generate this many jobs."`
	Includes *int              `placeholder:"N" help:"Spread the generated jobs over this many included files."`
	Lint     bool              `help:"Time dry runs of CI lint, which create nothing and read low."`

	Count     int           `placeholder:"N" default:"100" from:"CPERF_TIMER_COUNT" help:"How many pipelines to create, 1000 at most. Default: 100."`
	PerMinute float64       `placeholder:"N" default:"20" from:"CPERF_TIMER_PER_MINUTE" help:"The most creations a minute. Default: 20, under GitLab.com's limit of 25."`
	Target    time.Duration `placeholder:"TIME" from:"CPERF_TIMER_TARGET" help:"The most that the p99 may be. Default: 5s, or 400ms with --generate small."`
	Timeout   time.Duration `placeholder:"TIME" default:"60s" help:"A creation that takes longer counts as this slow or slower. Default: 60s."`
	Grace     time.Duration `placeholder:"TIME" default:"60s" help:"How long to look for a pipeline whose creation timed out or was interrupted. Default: 60s."`
	LimitWait time.Duration `placeholder:"TIME" default:"60s" help:"How long to wait when the creation limit is reached. Default: 60s."`
	Base      string        `placeholder:"FILE" help:"An earlier probe's results.json to compare with."`
}

func (f *probeFlags) generated() bool { return f.Generate != "" || f.Jobs != nil || f.Includes != nil }

func (f *probeFlags) size() size {
	s := sizes[cmp.Or(f.Generate, "small")]
	if f.Jobs != nil {
		s.jobs, s.includes = *f.Jobs, min(s.includes, *f.Jobs)
	}
	if f.Includes != nil {
		s.includes = *f.Includes
	}
	return s
}

func (f *probeFlags) target() time.Duration {
	if f.Generate == "small" {
		return cmp.Or(f.Target, smallTarget)
	}
	return cmp.Or(f.Target, largeTarget)
}

func (f *probeFlags) check(all flags) error {
	var problems cli.Problems
	refuse := func(wrong bool, cause, remedy string) {
		if wrong {
			problems = append(problems, cli.Problem{Cause: cause, Remedy: remedy})
		}
	}
	_, known := sizes[cmp.Or(f.Generate, "small")]
	s := f.size()
	refuse(f.Project == "", "no project", "name one with --project")
	refuse(f.Ref == "" && !f.generated() && !f.Lint, "nothing to time", "give --ref for a branch's own configuration, or --generate small or large")
	refuse(!known, "--generate names no size", "give small or large")
	refuse(known && (s.jobs < 1 || s.jobs > maxJobs), "--jobs is out of range", "give 1 to 5000")
	refuse(known && (s.includes < 0 || s.includes > min(maxIncludes, max(s.jobs, 0))), "--includes is out of range", "give 0 to 150, and no more than there are jobs")
	refuse(f.Count < 1 || f.Count > maxCount, "--count is out of range", "give 1 to 1000")
	refuse(!(f.PerMinute >= 0.01), "--per-minute is too small", "give 0.01 or more")
	refuse(f.Target < 0 || f.Grace < 0 || f.LimitWait < 0, "a time is negative", "give one such as 5s")
	refuse(f.Timeout <= f.target(), "a creation that timed out would meet the target", "make --timeout longer than --target, which is "+f.target().String())
	refuse(f.Lint && len(f.Variable) > 0, "a dry run takes no variables", "leave out --variable or --lint")
	return cmp.Or(problems.Err(), all.checkGain(f.Base != "", "--base"))
}
