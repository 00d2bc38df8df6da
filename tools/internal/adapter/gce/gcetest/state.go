package gcetest

import (
	"maps"
	"path"
	"slices"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/protobuf/encoding/protojson"
)

// A resource is a VM or, without a zone, a firewall rule.
type resource struct {
	zone, name string
	vm         *computepb.Instance
	rule       *computepb.Firewall

	created            time.Time
	creating, deleting bool
	// foreign marks what a test put there, rather than the API.
	foreign bool

	machine         Machine
	booted          bool
	attributesReads []time.Time
}

func keyOf(zone, name string) string { return path.Join(zone, name) }

func (r *resource) setCreated(at time.Time) {
	r.created = at
	stamp := at.In(time.FixedZone("", -8*60*60)).Format("2006-01-02T15:04:05.000-07:00")
	if r.vm != nil {
		r.vm.CreationTimestamp = &stamp
	} else {
		r.rule.CreationTimestamp = &stamp
	}
}

func (r *resource) stop() {
	if r.machine.Stop != nil {
		r.machine.Stop()
	}
	r.machine.Stop = nil
}

func (s *Server) drop(r *resource) {
	r.stop()
	if key := keyOf(r.zone, r.name); s.resources[key] == r {
		delete(s.resources, key)
	}
}

func (s *Server) visible(r *resource) bool { return !r.creating || !s.options.HidePending }

func (s *Server) lookUp(r request) (*resource, *apiError) {
	if found := s.resources[keyOf(r.Zone, r.Name)]; found != nil && s.visible(found) {
		return found, nil
	}
	return nil, notFound(r.Name)
}

// sorted returns the resources by zone and name.
func (s *Server) sorted() (all []*resource) {
	for _, key := range slices.Sorted(maps.Keys(s.resources)) {
		all = append(all, s.resources[key])
	}
	return all
}

func (s *Server) each(visit func(*resource)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.sorted() {
		visit(r)
	}
}

func (s *Server) names(foreign bool) (names []string) {
	s.each(func(r *resource) {
		if r.foreign == foreign {
			names = append(names, keyOf(r.zone, r.name))
		}
	})
	return names
}

// Leftovers returns what was created through the API and still exists, pending
// or not: "ZONE/NAME" for a VM, "NAME" for a firewall rule.
func (s *Server) Leftovers() []string { return s.names(false) }

// Foreign returns what remains of AddVM's and AddRule's resources, in the same form.
func (s *Server) Foreign() []string { return s.names(true) }

// AddVM adds a VM that somebody else created a year ago.
func (s *Server) AddVM(zone, name string, labels map[string]string) {
	s.add(&resource{zone: zone, name: name, vm: &computepb.Instance{Name: &name, Labels: labels, Status: new("RUNNING")}})
}

// AddRule adds a firewall rule that somebody else created a year ago.
func (s *Server) AddRule(name, description string) {
	s.add(&resource{name: name, rule: &computepb.Firewall{Name: &name, Description: &description}})
}

func (s *Server) add(r *resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.foreign = true
	r.setCreated(time.Now().AddDate(-1, 0, 0))
	s.resources[keyOf(r.zone, r.name)] = r
}

// JSON returns a VM or a firewall rule as the API shows it, or nil.
func (s *Server) JSON(name string) (text []byte) {
	s.each(func(r *resource) {
		if r.name == name && r.vm != nil {
			text = []byte(protojson.Format(r.vm))
		} else if r.name == name {
			text = []byte(protojson.Format(r.rule))
		}
	})
	return text
}

// Age makes every resource older. It deletes nothing: see EnforceRunLimits.
func (s *Server) Age(by time.Duration) {
	s.each(func(r *resource) { r.setCreated(r.created.Add(-by)) })
}

// EnforceRunLimits ends the running VMs that are older than their limit.
func (s *Server) EnforceRunLimits() {
	s.each(func(r *resource) {
		limit := r.vm.GetScheduling().GetMaxRunDuration()
		if limit != nil && r.vm.GetStatus() == "RUNNING" && time.Since(r.created).Seconds() > float64(limit.GetSeconds()) {
			s.terminate(r)
		}
	})
}

// Preempt takes a VM away: its machine stops, and its termination action is carried out.
func (s *Server) Preempt(name string) {
	s.each(func(r *resource) {
		if r.name == name && r.vm != nil {
			s.terminate(r)
		}
	})
}

func (s *Server) terminate(r *resource) {
	r.stop()
	r.vm.Status = new("TERMINATED")
	if r.vm.GetScheduling().GetInstanceTerminationAction() == "DELETE" {
		s.drop(r)
	}
}
