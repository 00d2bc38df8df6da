package validator

import (
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// readContract keeps the limits of a performance contract that the target allows, and warns of its other keys.
func (v *validation) readContract() {
	wanted := slices.ContainsFunc(append(slices.Collect(maps.Values(v.file.Tests)), v.file.Settings), func(s config.Settings) bool { return !s.NoContract })
	if !wanted {
		return
	}
	contract, problems := config.ReadContract(v.folder)
	if v.report(problems...); contract == nil || len(problems) > 0 {
		return
	}
	drop := func(limit **float64, key string) {
		if *limit != nil {
			*limit, contract.Unenforced = nil, append(contract.Unenforced, key)
		}
	}
	if v.plan.Target.Kind == artifact.TargetURL {
		drop(&contract.MemoryPeakBytes, "resources.memory_limit_mb (the target is a URL)")
		drop(&contract.CPUCores, "resources.cpu_limit_cores (the target is a URL)")
	}
	if v.plan.Target.Kind != artifact.TargetCompose {
		drop(&contract.QueriesPerRequest, "database.max_queries_per_request (it takes a Compose file)")
	}
	if len(contract.Unenforced) > 0 {
		v.warn(contract.File + ": not enforced: " + strings.Join(contract.Unenforced, ", "))
	}
	v.contract = &contract.Contract
}
