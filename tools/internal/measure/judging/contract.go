package judging

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
)

// listedRoutes is how many routes a warning names.
const listedRoutes = 20

// contractLimits returns a contract's limits on resources and queries. Package summary judges its routes.
func contractLimits(head *artifact.Test) (limits []resourceLimit) {
	contract := head.Policy.Limits.Contract
	if contract == nil {
		return nil
	}
	var cores *float64
	if i := slices.IndexFunc(head.Services, func(s artifact.ServiceUsage) bool { return s.Main }); i >= 0 {
		cores = head.Services[i].CPUCores
	}
	queriesMetric := artifact.MetricQueries
	queries, endpoint := explain.MostQueries(head.Calls)
	if endpoint != "" {
		queriesMetric += "{route:" + endpoint + "}"
	}
	return slices.DeleteFunc([]resourceLimit{
		{artifact.MetricMemory, contract.MemoryPeakBytes, head.MemoryPeakBytes, contract.File},
		{artifact.MetricCPUCores, contract.CPUCores, cores, contract.File},
		{queriesMetric, contract.QueriesPerRequest, queries, contract.File},
	}, func(l resourceLimit) bool { return l.limit == nil })
}

// contractQuestions names the limits that could not be checked. They keep a note from being
// green and do not fail the gate, as a contract is written for other tools too.
func contractQuestions(head *artifact.Test) (questions []string) {
	for _, l := range contractLimits(head) {
		if l.value == nil {
			questions = append(questions, fmt.Sprintf("the limit of %s on %s was not checked, as that could not be measured", l.source, l.metric))
		}
	}
	return questions
}

// contractWarnings reports the parts of a contract that no test of a whole run came to.
func contractWarnings(results *artifact.Results) (warnings []string) {
	tests := slices.DeleteFunc(heads(results), func(t *artifact.Test) bool { return t.Policy.Limits.Contract == nil })
	if len(tests) == 0 || results.Shard != nil && results.Partial() != "" || results.Failure != "" {
		return nil
	}
	contract := tests[0].Policy.Limits.Contract
	var uncalled []string
	for _, route := range contract.Routes {
		if !slices.Contains(uncalled, route.Route) && !slices.ContainsFunc(tests, func(t *artifact.Test) bool { return t.RouteRequests[route.Route] > 0 }) {
			uncalled = append(uncalled, route.Route)
		}
	}
	if more := len(uncalled) - listedRoutes; more > 0 {
		uncalled = append(uncalled[:listedRoutes], fmt.Sprintf("and %d more", more))
	}
	if len(uncalled) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: no test of this run calls these routes, so their limits were not checked: %s", contract.File, strings.Join(uncalled, ", ")))
	}
	if contract.QueriesPerRequest != nil && !slices.ContainsFunc(tests, func(t *artifact.Test) bool {
		queries, _ := explain.MostQueries(t.Calls)
		return queries == nil || *queries > 0
	}) {
		warnings = append(warnings, contract.File+": max_queries_per_request had nothing to check, as no test caused a query to PostgreSQL or MySQL")
	}
	return warnings
}
