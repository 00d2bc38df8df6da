package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	quiet = "quiet"
	noisy = "noisy"
)

// A series is a trial on a quiet or a noisy machine: one row of the report.
type series struct {
	trial
	noise string
	runs  int
}

func (t trial) series() []series { return []series{{t, quiet, t.quiet}, {t, noisy, t.noisy}} }

// choose returns the series that the options select.
func choose(o options) ([]series, error) {
	counts, err := runsByCase(o)
	if err != nil {
		return nil, err
	}
	var chosen []series
	for _, t := range trials {
		runs, named := counts[t.name]
		if len(o.Case) > 0 && !named {
			continue
		}
		runs = cmp.Or(runs, o.Runs)
		for _, s := range t.series() {
			// A trial named with a noise and a count runs there even if its default is not to.
			asked := named && o.Noise == s.noise && runs > 0
			if asked || s.runs > 0 && (o.Noise == "both" || o.Noise == s.noise) {
				s.runs = cmp.Or(runs, s.runs)
				chosen = append(chosen, s)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, cli.BadInputf("these cases have no %s runs by default; add --runs", o.Noise)
	}
	return chosen, nil
}

// runsByCase returns the cases that --case names, each with its count of runs, or 0 if it has none.
func runsByCase(o options) (map[string]int, error) {
	counts := map[string]int{}
	for _, choice := range o.Case {
		pattern, count, counted := strings.Cut(choice, "=")
		runs, err := strconv.Atoi(count)
		if counted && (err != nil || runs < 1) {
			return nil, cli.BadInputf("--case %s: the count of runs must be 1 or more", choice)
		}
		var names []string
		found := false
		for _, t := range trials {
			names = append(names, t.name)
			if matches, _ := path.Match(pattern, t.name); matches { // a faulty pattern matches no name
				counts[t.name], found = runs, true
			}
		}
		if !found {
			return nil, cli.BadInputf("no case is called %q; choose from %v", pattern, names)
		}
	}
	return counts, nil
}

// A job is one run of a series. Numbers count from 1.
type job struct {
	series
	number int
}

func (j job) String() string { return fmt.Sprintf("%s-%s-%02d", j.name, j.noise, j.number) }

// pending returns the jobs without a record, ordered so that all series advance
// at the same relative pace: a partial calibration covers every case, and a slow
// hour of the machine falls on all alike.
func pending(all []series, done []record) []job {
	var jobs []job
	for _, s := range all {
		recorded := s.records(done)
		for number := 1; number <= s.runs; number++ {
			if !slices.ContainsFunc(recorded, func(r record) bool { return r.Number == number }) {
				jobs = append(jobs, job{s, number})
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return (a.number-1)*b.runs - (b.number-1)*a.runs })
	return jobs
}

// records returns the series' own records. Those made with other knob values do not count.
func (s series) records(all []record) []record {
	return slices.DeleteFunc(slices.Clone(all), func(r record) bool {
		return r.Case != s.name || r.Noise != s.noise || !slices.Equal(r.Flags, s.flags())
	})
}
