package compose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
)

// Docker's defaults for a health check.
const (
	defaultInterval = 30 * time.Second
	defaultTimeout  = 30 * time.Second
	defaultRetries  = 3
)

// HealthCheck is a health check as a Compose file or an image gives it. What it does not say is zero.
type HealthCheck struct {
	// Test begins with CMD, CMD-SHELL or NONE.
	Test                           []string
	Interval, Timeout, StartPeriod time.Duration
	Retries                        int
}

func healthCheckOf(config *types.HealthCheckConfig) HealthCheck {
	if config == nil {
		return HealthCheck{}
	} else if config.Disable {
		return HealthCheck{Test: []string{"NONE"}}
	}
	duration := func(d *types.Duration) time.Duration { return time.Duration(*cmp.Or(d, new(types.Duration))) }
	return HealthCheck{
		Test: config.Test, Interval: duration(config.Interval), Timeout: duration(config.Timeout), StartPeriod: duration(config.StartPeriod),
		Retries: int(min(*cmp.Or(config.Retries, new(uint64)), 1<<20)),
	}
}

// Over fills in what the check does not say from its image's check, and then from Docker's defaults.
func (h HealthCheck) Over(image HealthCheck) HealthCheck {
	if len(h.Test) == 0 {
		h.Test = image.Test
	}
	h.Interval, h.Timeout = cmp.Or(h.Interval, image.Interval, defaultInterval), cmp.Or(h.Timeout, image.Timeout, defaultTimeout)
	h.StartPeriod, h.Retries = cmp.Or(h.StartPeriod, image.StartPeriod), cmp.Or(h.Retries, image.Retries, defaultRetries)
	return h
}

// Command returns the program and arguments of the check, or nil if there is none.
// Shell is the image's SHELL, if it has one.
func (h HealthCheck) Command(shell []string) []string {
	if len(shell) == 0 {
		shell = []string{"/bin/sh", "-c"}
	}
	switch {
	case len(h.Test) < 2:
	case h.Test[0] == "CMD":
		return h.Test[1:]
	case h.Test[0] == "CMD-SHELL":
		return slices.Concat(shell, h.Test[1:])
	}
	return nil
}

func (h HealthCheck) String() string { return strings.Join(h.Test, " ") }

// LongestStart returns how long the file's health checks let the slowest chain of services take to start.
func (p *Project) LongestStart() time.Duration {
	const most = 24 * time.Hour // keeps the sums from overflowing
	ends := map[string]time.Duration{}
	var end func(name string) time.Duration
	end = func(name string) time.Duration {
		if _, known := ends[name]; !known {
			var total time.Duration
			service := p.model.Services[name]
			for dependency := range service.DependsOn { // Load has refused cycles
				total = max(total, end(dependency))
			}
			if check := healthCheckOf(service.HealthCheck).Over(HealthCheck{}); check.Command(nil) != nil {
				total += min(check.StartPeriod, most) + time.Duration(min(float64(check.Retries)*float64(check.Interval), float64(most)))
			}
			ends[name] = total
		}
		return ends[name]
	}
	var longest time.Duration
	for name := range p.model.Services {
		longest = max(longest, end(name))
	}
	return longest
}
