package gcetest

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
)

type operation struct {
	*computepb.Operation
	zone string
}

var operationErrors = map[Fault]*apiError{
	Quota:            {http.StatusForbidden, "QUOTA_EXCEEDED", "Quota 'CPUS' exceeded."},
	Exhausted:        {http.StatusServiceUnavailable, "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", "The zone does not have enough resources available."},
	FailedButCreated: {http.StatusInternalServerError, "INTERNAL_ERROR", "Internal error."},
}

func validRequestID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id != uuid.Nil
}

// operate starts an operation. When it ends, finish runs with the lock held.
func (s *Server) operate(r request, kind string, finish func() *apiError) *computepb.Operation {
	op := &operation{zone: r.Zone, Operation: &computepb.Operation{
		Name: new(fmt.Sprintf("operation-%d", len(s.operations)+1)), OperationType: &kind, Status: computepb.Operation_RUNNING.Enum(),
	}}
	s.operations[op.GetName()] = op
	if id := r.query.Get("requestId"); id != "" {
		s.byRequest[id], op.ClientOperationId = op, &id
	}
	s.after(s.options.OperationDelay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		op.Status = computepb.Operation_DONE.Enum()
		if failure := finish(); failure != nil {
			op.HttpErrorStatusCode, op.HttpErrorMessage = new(int32(failure.status)), new(strings.ToUpper(http.StatusText(failure.status)))
			op.Error = &computepb.Error{Errors: []*computepb.Errors{{Code: &failure.reason, Message: &failure.message}}}
		}
	})
	return op.Operation
}

func (s *Server) getOperation(r request) (proto.Message, *apiError) {
	op := s.operations[r.Name]
	if op == nil || op.zone != r.Zone {
		return nil, notFound(r.Name)
	}
	return op.Operation, nil
}

// insert adds a VM or a rule. One whose operation will fail exists until then.
func (s *Server) insert(r request, added *resource) (*computepb.Operation, *apiError) {
	key := keyOf(r.Zone, r.Name)
	if s.resources[key] != nil {
		return nil, &apiError{http.StatusConflict, "alreadyExists", fmt.Sprintf("The resource '%s' already exists", r.Name)}
	}
	added.zone, added.name, added.creating = r.Zone, r.Name, true
	added.setCreated(time.Now())
	s.resources[key] = added
	return s.operate(r, "insert", func() *apiError {
		added.creating = false
		if r.fault == Quota || r.fault == Exhausted {
			s.drop(added)
		} else if added.vm.GetStatus() == "PROVISIONING" {
			added.vm.Status = new("RUNNING")
		}
		return operationErrors[r.fault]
	}), nil
}

func (s *Server) delete(r request) (proto.Message, *apiError) {
	found, refusal := s.lookUp(r)
	if refusal != nil {
		return nil, refusal
	}
	if found.creating || found.deleting {
		return nil, &apiError{http.StatusBadRequest, "resourceNotReady", fmt.Sprintf("The resource '%s' is not ready", r.Name)}
	}
	found.deleting = true
	return s.operate(r, "delete", func() *apiError {
		s.drop(found)
		return nil
	}), nil
}
