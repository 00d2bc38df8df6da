package gce

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	runPattern = `[a-z0-9](?:[-a-z0-9]{0,38}[a-z0-9])?`

	ownerLabel, owner = "managed-by", "cperf"
	runLabel          = "cperf-run"
	lifetimeLabel     = "cperf-lifetime-seconds"
)

var (
	runID        = regexp.MustCompile(`^` + runPattern + `$`)
	resourceName = regexp.MustCompile(`^cperf-(` + runPattern + `)-[0-9a-f]{6}-[a-z0-9]+$`)
	// A firewall rule has no labels, so its description holds them.
	ruleDescription = regexp.MustCompile(`^` + ownerLabel + `=` + owner + ` ` + runLabel + `=(\S+) ` + lifetimeLabel + `=(\d+)$`)
)

// ValidRun reports whether a run id fits in names and labels.
func ValidRun(id string) bool { return runID.MatchString(id) }

// RunOf returns the run id within a name that a Batch gave.
func RunOf(name string) (id string, ok bool) {
	match := resourceName.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// Batch names and marks the resources of one attempt at a run.
type Batch struct {
	run      string
	lifetime time.Duration
	prefix   string
}

// NewBatch chooses names that no other attempt at the run has used.
func NewBatch(run string, lifetime time.Duration) Batch {
	var nonce [3]byte
	rand.Read(nonce[:])
	return Batch{run: run, lifetime: lifetime, prefix: fmt.Sprintf("cperf-%s-%x", run, nonce)}
}

// Name returns a resource's name or a network tag. A role has at most nine letters and digits.
func (b Batch) Name(role string) string { return b.prefix + "-" + role }

func (b Batch) seconds() int64 { return int64(b.lifetime / time.Second) }

func (b Batch) labels() map[string]string {
	return map[string]string{ownerLabel: owner, runLabel: b.run, lifetimeLabel: strconv.FormatInt(b.seconds(), 10)}
}

func (b Batch) description() string {
	return fmt.Sprintf("%s=%s %s=%s %s=%d", ownerLabel, owner, runLabel, b.run, lifetimeLabel, b.seconds())
}

// Resource is a VM, or without a zone a firewall rule.
type Resource struct{ Name, Zone string }

func (r Resource) String() string {
	if r.Zone == "" {
		return "firewall rule " + r.Name
	}
	return "VM " + r.Name + " in " + r.Zone
}

// Owned is a resource that cperf created.
type Owned struct {
	Resource
	Run string
	// Expires is zero if Compute Engine did not say when it was created.
	Expires time.Time
}

// recognize accepts a resource only if its name and its marks tell of the same
// run. A clone that inherited the labels has another name.
func recognize(r Resource, run, lifetime, created string) (Owned, bool) {
	named, ok := RunOf(r.Name)
	seconds, err := strconv.ParseUint(lifetime, 10, 31)
	if !ok || named != run || err != nil {
		return Owned{}, false
	}
	owned := Owned{Resource: r, Run: run}
	if start, err := time.Parse(time.RFC3339, created); err == nil {
		owned.Expires = start.Add(time.Duration(seconds) * time.Second)
	}
	return owned, true
}
