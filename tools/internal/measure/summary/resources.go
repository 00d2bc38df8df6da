package summary

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// service is one service's resource samples over a launch.
type service struct {
	name       string
	main       bool
	cpu        cpuTimeline
	peakMemory *float64
	// samples is kept for the windows of a paced launch.
	samples []artifact.ResourceSample
	// io holds network bytes in and out, then disk bytes read and written.
	io [4]counter
}

// counter follows a running total.
type counter struct {
	first, last uint64
	readings    int
	restarted   bool
}

func (c *counter) record(value *uint64) {
	if value == nil {
		return
	}
	if c.readings++; c.readings == 1 {
		c.first = *value
	}
	c.restarted, c.last = c.restarted || *value < c.last, *value
}

func (c *counter) growth() *float64 {
	if c.readings < 2 || c.restarted {
		return nil
	}
	return new(float64(c.last - c.first))
}

// readResources returns the services in order of name.
func readResources(path, main string) ([]*service, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var services []*service
	for decoder := bounded.NewJSONStream(file); ; {
		var sample artifact.ResourceSample
		if err := decoder.Decode(&sample); errors.Is(err, io.EOF) {
			return services, nil
		} else if err != nil {
			return nil, err
		}
		services = withSample(services, sample, main)
	}
}

// withSample records a sample, and keeps the services in order of name.
func withSample(services []*service, sample artifact.ResourceSample, main string) []*service {
	i, found := slices.BinarySearchFunc(services, sample.Service, func(s *service, name string) int { return cmp.Compare(s.name, name) })
	if !found {
		services = slices.Insert(services, i, &service{name: sample.Service, main: sample.Service == main, cpu: cpuTimeline{opens: sample.CPUNs != nil}})
	}
	services[i].record(sample)
	return services
}

func (s *service) record(sample artifact.ResourceSample) {
	s.samples = append(s.samples, sample)
	if s.cpu.closes = sample.CPUNs != nil; s.cpu.closes {
		s.cpu.record(sample.Time.UnixNano(), *sample.CPUNs)
	}
	if sample.MemoryBytes != nil {
		s.peakMemory = larger(s.peakMemory, new(float64(*sample.MemoryBytes)))
	}
	for i, value := range []*uint64{sample.NetRxBytes, sample.NetTxBytes, sample.DiskReadBytes, sample.DiskWriteBytes} {
		s.io[i].record(value)
	}
}

// usage is what a service used, in a form that adds up over launches.
type usage struct {
	name          string
	main, sampled bool
	// cpuMs was spent on so many requests in so many seconds; all are 0 if unknown.
	cpuMs, requests, seconds float64
	peakMemory               *float64
	io                       [4]*float64
}

func (s *service) usage(m *meter, protocol protocol) usage {
	u := usage{name: s.name, main: s.main, sampled: len(s.cpu.times) > 0, peakMemory: s.peakMemory}
	for i := range s.io {
		u.io[i] = s.io[i].growth()
	}
	requests := m.tallies[0].traffic[protocol].requests
	if each := s.cpu.perRequestMs(protocol, requests); each != nil {
		u.cpuMs, u.requests, u.seconds = *each*float64(requests), float64(requests), m.seconds
	} else if total := s.cpu.totalMs(); total != nil && requests == 0 {
		u.cpuMs, u.seconds = *total, m.seconds
	}
	return u
}

// usageIn returns what each service used in one window.
func (m *meter) usageIn(t *tally) (all usages) {
	_, requests := t.work()
	for _, s := range m.services {
		// The readings that mark a window's ends were taken just before them.
		within := &service{}
		first, _ := slices.BinarySearchFunc(s.samples, t.From, func(sample artifact.ResourceSample, at time.Time) int { return sample.Time.Compare(at) })
		for _, sample := range s.samples[max(first-1, 0):] {
			if !sample.Time.After(t.To) {
				within.record(sample)
			}
		}
		u := usage{name: s.name, main: s.main, sampled: len(within.cpu.times) > 0, peakMemory: within.peakMemory}
		for i := range within.io {
			u.io[i] = within.io[i].growth()
		}
		if used := s.cpu.between(t.From.UnixNano(), t.To.UnixNano()); used != nil {
			u.cpuMs, u.requests, u.seconds = *used, float64(requests), t.To.Sub(t.From).Seconds()
		}
		all = append(all, u)
	}
	return all
}

type usages []usage

func (all *usages) add(launch usages) {
	for _, u := range launch {
		i := slices.IndexFunc(*all, func(other usage) bool { return other.name == u.name })
		if i < 0 {
			*all = append(*all, u)
			continue
		}
		sum := &(*all)[i]
		sum.sampled = sum.sampled || u.sampled
		sum.cpuMs, sum.requests, sum.seconds = sum.cpuMs+u.cpuMs, sum.requests+u.requests, sum.seconds+u.seconds
		sum.peakMemory = larger(sum.peakMemory, u.peakMemory)
		for k := range sum.io {
			sum.io[k] = plus(sum.io[k], u.io[k])
		}
	}
}

// describe fills in a test's resource figures. The total is absent when a
// service's share of it is unknown, as a smaller sum would look like a gain.
func (all *usages) describe(test *artifact.Test) {
	complete := true
	for _, u := range *all {
		used := artifact.ServiceUsage{
			Name: u.name, Main: u.main,
			CPUMsPerRequest: figure(u.cpuMs / u.requests),
			CPUCores:        figure(u.cpuMs / 1000 / u.seconds),
			MemoryPeakBytes: u.peakMemory,
			NetRxBytes:      u.io[0], NetTxBytes: u.io[1], DiskReadBytes: u.io[2], DiskWriteBytes: u.io[3],
		}
		test.Services = append(test.Services, used)
		if u.main {
			test.CPUMsPerRequest, test.MemoryPeakBytes = used.CPUMsPerRequest, used.MemoryPeakBytes
		}
		complete = complete && (used.CPUMsPerRequest != nil || !u.sampled && !u.main)
		test.TotalCPUMsPerRequest = plus(test.TotalCPUMsPerRequest, used.CPUMsPerRequest)
	}
	if !complete {
		test.TotalCPUMsPerRequest = nil
	}
}

func plus(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

func larger(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
