package stream

// What cperf's wrapper adds to a script's samples.
const (
	// HostTag names the host of a request that did not go to the component.
	HostTag = "cperf_other_host"
	// BurstTag marks an iteration that was started at the same moment as others.
	BurstTag = "cperf_burst"
	// ExtraTag marks an iteration beyond the count or the users that the script has.
	ExtraTag = "cperf_extra"
	// ThrownIterations counts the paced iterations that ended in an exception.
	ThrownIterations = "cperf_thrown_iterations"
	// PermitBytes is what each paced iteration adds to data_received: its permit.
	PermitBytes = 55
)
