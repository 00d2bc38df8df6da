package differ

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// absent stands for the row of a test that a table does not have.
const absent = -1

// maxListed is how many faults of one kind a message lists.
const maxListed = 10

// A test is a name and its row in each table.
type test struct {
	name         string
	older, newer int
}

// matchTests lists the newer table's tests in its order, then the removed ones.
func (j *job) matchTests(older, newer *table.Table) ([]test, error) {
	oldNames, newNames := distinctNames(older, newer)
	tests := make([]test, 0, len(newNames))
	index := make(map[string]int, len(newNames))
	var repeats cli.Problems
	for row, name := range newNames {
		if i, seen := index[name]; seen {
			repeats = withRepeat(repeats, newer, name, tests[i].newer, row)
			continue
		}
		index[name], tests = len(tests), append(tests, test{name, absent, row})
	}
	for row, name := range oldNames {
		switch i, seen := index[name]; {
		case !seen:
			index[name], tests = len(tests), append(tests, test{name, row, absent})
		case tests[i].older != absent:
			repeats = withRepeat(repeats, older, name, tests[i].older, row)
		default:
			tests[i].older = row
		}
	}
	if len(repeats) > 0 {
		return nil, repeats.Err()
	}
	return j.matchOtherCase(tests), nil
}

func withRepeat(repeats cli.Problems, t *table.Table, name string, first, again int) cli.Problems {
	if len(repeats) == maxListed {
		return repeats
	}
	where := fmt.Sprintf("is also on line %d", t.Lines[first])
	if t.Lines[first] == 0 {
		where = fmt.Sprintf("is that of tests %d and %d", first+1, again+1)
	}
	problem := cli.Problem{
		File: t.Path, Line: t.Lines[again], Cause: fmt.Sprintf("the duplicate name %.120q %s", name, where),
		Remedy: "rename or delete one, or summarize the file first if it is a raw sample log",
	}
	if slices.Contains(repeats, problem) { // a file compared with itself
		return repeats
	}
	return append(repeats, problem)
}

// distinctNames puts the HTTP method before each name that comes with more than one.
func distinctNames(older, newer *table.Table) (oldNames, newNames []string) {
	if older.Methods == nil && newer.Methods == nil {
		return older.Names, newer.Names
	}
	methods, shared := map[string]string{}, map[string]bool{}
	for _, t := range []*table.Table{older, newer} {
		for row, method := range t.Methods {
			name := t.Names[row]
			if other, seen := methods[name]; seen && other != method {
				shared[name] = true
			}
			methods[name] = method
		}
	}
	qualified := func(t *table.Table) []string {
		names := slices.Clone(t.Names)
		for row, method := range t.Methods {
			if shared[names[row]] {
				names[row] = strings.TrimSpace(method + " " + names[row])
			}
		}
		return names
	}
	return qualified(older), qualified(newer)
}

// matchOtherCase joins an added and a removed test that only letter case tells
// apart, unless a third could be meant.
func (j *job) matchOtherCase(tests []test) []test {
	lone := map[string][]int{}
	for i, t := range tests {
		if t.older == absent || t.newer == absent {
			folded := strings.ToLower(t.name)
			lone[folded] = append(lone[folded], i)
		}
	}
	joined := 0
	for _, pair := range lone {
		if len(pair) == 2 && tests[pair[0]].older == absent && tests[pair[1]].newer == absent {
			tests[pair[0]].older, tests[pair[1]].older = tests[pair[1]].older, absent
			joined++
		}
	}
	if joined > 0 {
		j.progress.Warnf("names that differ only in letter case were taken for the same test: %d", joined)
	}
	return slices.DeleteFunc(tests, func(t test) bool { return t.older == absent && t.newer == absent })
}
