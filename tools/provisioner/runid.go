package provisioner

import (
	"crypto/sha256"
	"fmt"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gce"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// identity is what up and down must agree on. The plan has no part in it,
// because down must work when no artifact has survived.
type identity struct {
	RunID     string `name:"run-id" from:"CPERF_GCP_RUN_ID" placeholder:"ID" help:"Marks the run's resources. Default: from the pipeline and the component."`
	Component string `from:"CPERF_COMPONENT" placeholder:"NAME" help:"Tells apart the runs of one pipeline."`
}

// run returns the run id, or "" outside a pipeline if none was given.
func (i identity) run(p entry.Process) (string, error) {
	id := i.RunID
	if project, pipeline := p.Getenv("CI_PROJECT_ID"), p.Getenv("CI_PIPELINE_ID"); id == "" && project != "" && pipeline != "" {
		// Several GitLab instances may share a cloud project.
		sum := sha256.Sum256([]byte(p.Getenv("CI_SERVER_HOST") + "\n" + i.Component))
		id = fmt.Sprintf("%s-%s-%x", project, pipeline, sum[:4])
	}
	if id != "" && !gce.ValidRun(id) {
		return "", cli.BadInputf("the run id %q cannot be part of a VM's name; give --run-id up to 40 lowercase letters, digits and inner dashes", id)
	}
	return id, nil
}
