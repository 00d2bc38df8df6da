package summary

import "slices"

// fairShare is the part of the measured requests that must lie in intervals free
// of other requests, for those intervals to stand for the whole.
const fairShare = 0.3

// cpuTimeline sets a service's CPU readings against the requests between them.
type cpuTimeline struct {
	// times and used are the readings. intervals[i] lies between readings i and i+1.
	times     []int64
	used      []uint64
	intervals []interval
	// A bracket is a reading from before or after k6. A request beyond one only
	// shows that two clocks differ; one beyond any other reading was not covered.
	opens, closes bool
	uncovered     bool
}

type interval struct {
	measured   [protocols]int64
	unmeasured int64
	// mixed is set if an unmeasured request was under way, and active if a measured one was.
	mixed, active bool
}

func (c *cpuTimeline) record(time int64, used uint64) {
	if len(c.times) > 0 {
		c.intervals = append(c.intervals, interval{})
	}
	c.times, c.used = append(c.times, time), append(c.used, used)
}

func (c *cpuTimeline) index(time int64) int {
	i, _ := slices.BinarySearch(c.times, time)
	return min(max(i-1, 0), len(c.intervals)-1)
}

func (c *cpuTimeline) add(r *reading, role *role, began int64) {
	if len(c.intervals) == 0 {
		return
	}
	if !c.opens && r.Time < c.times[0] || !c.closes && r.Time > c.times[len(c.times)-1] {
		c.uncovered = true
		return
	}
	last := c.index(r.Time)
	for i := c.index(began); i <= last; i++ {
		c.intervals[i].active = c.intervals[i].active || r.measured
		c.intervals[i].mixed = c.intervals[i].mixed || !r.measured
	}
	switch {
	case role.kind&requestSample == 0:
	case r.measured:
		c.intervals[last].measured[role.protocol] += r.requests(role.protocol)
	default:
		c.intervals[last].unmeasured += r.requests(role.protocol)
	}
}

// totalMs is the CPU time over the whole launch, or nil if the counter restarted.
func (c *cpuTimeline) totalMs() *float64 {
	if len(c.intervals) == 0 || !slices.IsSorted(c.used) {
		return nil
	}
	return new(milliseconds(c.used[len(c.used)-1] - c.used[0]))
}

// between is the CPU time from one moment to another, or nil if the readings do
// not cover them. A window's ends are the latest readings before them, so that its
// figure does not change with readings that come later.
func (c *cpuTimeline) between(from, to int64) *float64 {
	latest := func(moment int64) int {
		i, _ := slices.BinarySearch(c.times, moment+1)
		return i - 1
	}
	first, last := latest(from), latest(to)
	if first < 0 || last <= first || !slices.IsSorted(c.used[first:last+1]) {
		return nil
	}
	// An engine that is slow to answer leaves the readings off the ends.
	covered := float64(c.times[last] - c.times[first])
	if share := covered / float64(to-from); share < 0.5 || share > 2 {
		return nil
	}
	return new(milliseconds(c.used[last]-c.used[first]) * float64(to-from) / covered)
}

// perRequestMs is the CPU time that one measured request cost.
func (c *cpuTimeline) perRequestMs(protocol protocol, requests int64) *float64 {
	total := c.totalMs()
	if total == nil {
		return nil
	}
	if !c.uncovered && !slices.ContainsFunc(c.intervals, func(v interval) bool { return v.mixed }) {
		return figure(*total / float64(requests))
	}
	var cleanMs, cleanRequests, mixedMs, mixedRequests float64
	first, last := c.activeRange()
	for i := first; i <= last; i++ {
		v, ms := c.intervals[i], milliseconds(c.used[i+1]-c.used[i])
		n := float64(v.measured[protocol])
		if !v.mixed {
			cleanMs, cleanRequests = cleanMs+ms, cleanRequests+n
		} else if n > 0 {
			mixedMs, mixedRequests = mixedMs+ms*n/(n+float64(v.unmeasured)), mixedRequests+n
		}
	}
	if cleanRequests >= fairShare*(cleanRequests+mixedRequests) {
		return figure(cleanMs / cleanRequests)
	}
	return figure((cleanMs + mixedMs) / (cleanRequests + mixedRequests))
}

// activeRange leaves out the idle intervals of a warm-up and of k6's start.
func (c *cpuTimeline) activeRange() (first, last int) {
	first, last = 0, len(c.intervals)-1
	for first <= last && !c.intervals[first].active {
		first++
	}
	for first <= last && !c.intervals[last].active {
		last--
	}
	return first, last
}

func milliseconds(ns uint64) float64 { return float64(ns) / 1e6 }
