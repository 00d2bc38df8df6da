package matrix

import (
	"context"
	"io"
	"path"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

const (
	pipelineFile = "pipeline.yml"
	lastJob      = "merge and publish"
)

type pipelineFlags struct {
	List      listFlags `embed:""`
	Image     string    `from:"CPERF_JOB_IMAGE" placeholder:"IMAGE" help:"The jobs' image."`
	Tags      string    `from:"CPERF_JOB_TAGS" placeholder:"LIST" help:"The runners' tags, as [big, quiet]."`
	Timeout   string    `from:"CPERF_JOB_TIMEOUT" placeholder:"2h" help:"Each job's timeout, as GitLab spells it."`
	Dind      bool      `from:"CPERF_DIND" help:"Give each job a Docker-in-Docker service."`
	DindImage string    `from:"CPERF_DIND_IMAGE" default:"docker:28.5.1-dind" placeholder:"IMAGE" help:"The image of that service."`
	Pages     bool      `from:"CPERF_PAGES" help:"Deploy the site to GitLab Pages, in place of the project's own."`
}

// mapping is a piece of the pipeline. The encoder quotes what must stay text.
type mapping = map[string]any

// writePipeline holds no version in a script and no variable's value: a job gets
// its number, and the trigger job forwards the rest.
func writePipeline(ctx context.Context, p entry.Process, f pipelineFlags) error {
	_, list, err := f.List.read(ctx, p)
	if err != nil {
		return err
	}
	var tags []string
	if err := yaml.Unmarshal([]byte(f.Tags), &tags); err != nil {
		return cli.BadInputf("--tags cannot be %q; write a list such as [big, quiet]", f.Tags)
	}
	file := path.Join(f.List.Out, pipelineFile)
	err = artifact.WriteFile(file, func(w io.Writer) error {
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		return encoder.Encode(f.pipeline(list, tags))
	})
	if err == nil {
		cli.NewProgress(p).Infof("%s compares %s", file, strings.Join(list.Names, ", "))
	}
	return err
}

// pipeline orders its jobs by stages, as needs takes only 50. The last job is
// always there, so a list of one version needs no placeholder.
func (f pipelineFlags) pipeline(list *config.Versions, tags []string) mapping {
	// The post tells how the scripts changed, which takes their history.
	variables := mapping{"GIT_DEPTH": "0"}
	last := mapping{
		"extends": ".measure", "stage": "publish", "when": "always", "variables": variables,
		// InfluxDB gets the events after a failed delivery too, and cannot fail the job.
		"script": []string{
			"status=0; " + f.List.call("finish") + " || status=$?",
			`if [ -n "${CPERF_INFLUX_URL:-}" ]; then influx-writer -- ` + usertext.ShellWord(path.Join(f.List.Out, artifact.ReleasesFile)) + " || true; fi",
			`exit "$status"`,
		},
	}
	pipeline := mapping{
		"workflow": mapping{"rules": []mapping{{"when": "always"}}},
		"stages":   []string{"measure", "publish", "deploy"},
		"default":  f.defaults(tags),
		".measure": f.measuringJob(),
		lastJob:    last,
	}
	for i, job := range planJobs(list) {
		// The last job measures whatever these leave out.
		pipeline[job.name] = mapping{
			"extends": ".measure", "stage": "measure", "allow_failure": true, "script": []string{f.List.call("measure --job=" + strconv.Itoa(i+1))},
		}
	}
	if f.Pages {
		variables["CPERF_SITE_URL"] = "$CI_PAGES_URL"
		site := path.Join(f.List.Out, "site")
		pipeline["deploy the site"] = mapping{
			"stage": "deploy", "when": "always", "needs": []string{lastJob},
			"script": []string{"test -s " + usertext.ShellWord(site+"/index.html")},
			"pages":  mapping{"publish": site}, "artifacts": mapping{"paths": []string{site}},
		}
	}
	return pipeline
}

func (f pipelineFlags) defaults(tags []string) mapping {
	defaults := mapping{"interruptible": false}
	if f.Image != "" {
		defaults["image"] = mapping{"name": f.Image, "entrypoint": []string{""}}
	}
	if len(tags) > 0 {
		defaults["tags"] = tags
	}
	return defaults
}

// measuringJob reaches Docker as the job of tests-performance-local does. A test keeps the two alike.
func (f pipelineFlags) measuringJob() mapping {
	job := mapping{"artifacts": mapping{
		"when": "always", "paths": []string{path.Clean(f.List.Out)},
		// The raw samples of all pairs would pass GitLab's limit on an artifact's size.
		"exclude": []string{path.Join(f.List.Out, pairsDir, "**/samples.json.gz")},
	}}
	if f.Timeout != "" {
		job["timeout"] = f.Timeout
	}
	if f.Dind {
		job["services"] = []mapping{{"name": f.DindImage, "alias": "docker", "variables": mapping{"HEALTHCHECK_TCP_PORT": "2376"}}}
		job["variables"] = mapping{
			"DOCKER_HOST": "tcp://docker:2376", "DOCKER_TLS_CERTDIR": "/certs", "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": "/certs/client",
		}
	}
	return job
}

// call returns the command line of a subcommand that works on the same files.
func (f listFlags) call(subcommand string) string {
	words := []string{"version-matrix", subcommand, "--out=" + usertext.ShellWord(f.Out)}
	if f.File != "" {
		words = append(words, "--file="+usertext.ShellWord(f.File))
	}
	return strings.Join(append(words, "--", usertext.ShellWord(f.Folder)), " ")
}
