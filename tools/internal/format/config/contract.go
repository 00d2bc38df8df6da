package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

var (
	contractNames = []string{"performance.yaml", "performance.yml"}
	// contractKey tells a contract from another file of that name, such as a part of a pipeline.
	contractKey = regexp.MustCompile(`(^|[\r\n])[ {]{0,2}["']?(endpoints|service|sli_mapping)["']?[ \t]*:`)
	routeForm   = regexp.MustCompile(`^(?i:(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS))\s+(/\S*)$`)
)

// Contracts returns the performance contracts in the test folder, or else in the nearest folder above it that has any.
func (f *Folder) Contracts() []string {
	for dir := f.Dir; ; dir = filepath.Dir(dir) {
		found := slices.DeleteFunc(existing(filepath.Join(f.Root, dir), contractNames), func(path string) bool {
			content, _ := yamlfile.Read(path) // what cannot be read is no contract
			return !contractKey.Match(content)
		})
		if len(found) > 0 || dir == filepath.Dir(dir) {
			return relativeTo(f.Root, found)
		}
	}
}

// Contract is one of GitLab's performance contracts. Its format is a draft that is not cperf's,
// so an unknown key is no problem: https://handbook.gitlab.com/handbook/engineering/testing/performance-contracts/
type Contract struct {
	artifact.Contract
	// Unenforced lists the dotted keys from which cperf makes no limit.
	Unenforced []string
}

// ReadContract returns the folder's contract, or nil if it has none.
func ReadContract(folder *Folder) (*Contract, cli.Problems) {
	paths := folder.Contracts()
	if len(paths) == 0 {
		return nil, nil
	} else if len(paths) > 1 {
		return nil, cli.Problems{{File: paths[1], Cause: "there is also a " + contractNames[0], Remedy: "keep one of the two"}}
	}
	content, problems := folder.readSettings(paths[0])
	if len(problems) > 0 {
		return nil, problems
	}
	return ParseContract(paths[0], content)
}

// ParseContract is ReadContract for a file's text.
func ParseContract(path string, content []byte) (*Contract, cli.Problems) {
	c := &Contract{Contract: artifact.Contract{File: path}}
	return c, (&File{path: path, lines: map[string]int{}}).parse(content, c.decode)
}

func (c *Contract) fields(mapping value, known keys) {
	for _, entry := range mapping.entries() {
		if read, ok := known[entry.name]; ok {
			read(entry)
		} else if !strings.HasPrefix(entry.name, "x-") {
			c.Unenforced = append(c.Unenforced, entry.key)
		}
	}
}

func noLimit(value) {}

func (c *Contract) decode(root value) {
	c.fields(root, keys{
		"version": func(v value) {
			if version := v.text(); version != "" && version != "1" && !strings.HasPrefix(version, "1.") {
				v.fail(fmt.Sprintf("is %q, and cperf reads only version 1", version), "upgrade cperf, or set contract: false in cperf.yml")
			}
		},
		"service": noLimit,
		"endpoints": func(v value) {
			for _, category := range v.entries() {
				c.decodeCategory(category)
			}
		},
		"resources": func(v value) {
			c.fields(v, keys{
				"memory_limit_mb": func(v value) { c.MemoryPeakBytes = new(parsed(v, parseLimit) * (1 << 20)) },
				"cpu_limit_cores": func(v value) { c.CPUCores = new(parsed(v, parseLimit)) },
			})
		},
		"database": func(v value) {
			c.fields(v, keys{"max_queries_per_request": func(v value) { c.QueriesPerRequest = new(float64(v.integer(0, mostCalls))) }})
		},
	})
}

func (c *Contract) decodeCategory(category value) {
	var routes []string
	var limits artifact.ContractRoute
	c.fields(category, keys{
		"description": noLimit,
		"routes": func(v value) {
			for _, item := range v.items() {
				routes = append(routes, parsed(item, parseRoute))
			}
		},
		"metrics": func(v value) {
			c.fields(v, keys{
				"latency_p95_ms":       func(v value) { limits.P95Ms = new(parsed(v, parseLimit)) },
				"latency_p99_ms":       func(v value) { limits.P99Ms = new(parsed(v, parseLimit)) },
				"error_rate_threshold": func(v value) { limits.ErrorRate = new(parsed(v, parseErrorRate)) },
			})
		},
	})
	if len(routes) == 0 {
		c.Unenforced = append(c.Unenforced, category.key+" (it has no routes)")
	}
	for _, limits.Route = range routes {
		c.Routes = append(c.Routes, limits)
	}
}

func parseRoute(text string) (string, error) {
	match := routeForm.FindStringSubmatch(text)
	if match == nil {
		return "", errors.New("write a method and a path, such as GET /books/{id}")
	}
	return strings.ToUpper(match[1]) + " " + match[2], nil
}

func parseLimit(text string) (float64, error) {
	const largest = 1e12
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 && number < largest {
		return number, nil
	}
	return 0, errors.New("write a number above zero, in the unit that the key names, such as 1500 or 0.5")
}

func parseErrorRate(text string) (float64, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 0 && number <= 1 {
		return number, nil
	} else if share, err := parseShare(text); err == nil {
		return share, nil
	}
	return 0, errors.New("write a share from 0 to 1, such as 0.001")
}
