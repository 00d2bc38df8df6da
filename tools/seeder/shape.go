package seeder

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	branch     = "main"
	configFile = ".gitlab-ci.yml"
	jobPrefix  = "seeded-"
	tagPrefix  = "cperf-seed-"
)

// shape is what all pipelines of a project have in common.
type shape struct{ jobs, traceBytes, artifactBytes int }

func (s shape) String() string {
	return fmt.Sprintf("--jobs %d --trace-size %dB --artifact-size %dB", s.jobs, s.traceBytes, s.artifactBytes)
}

// mark is the description of a seeded project. It is set in the request that
// creates the project, and names the path because a fork inherits it.
type mark struct {
	path, tag string
	shape
}

const markFormat = "ci-seeder made %s for load tests, and may delete it. Runner tag %s with %d jobs a pipeline, %d bytes a trace, %d bytes an archive."

func (m mark) description() string {
	return fmt.Sprintf(markFormat, m.path, m.tag, m.jobs, m.traceBytes, m.artifactBytes)
}

func markOf(project gitlab.Project) (m mark, err error) {
	_, err = fmt.Sscanf(project.Description, markFormat, &m.path, &m.tag, &m.jobs, &m.traceBytes, &m.artifactBytes)
	if err != nil || !strings.EqualFold(m.path, project.Path) || !strings.HasPrefix(m.tag, tagPrefix) {
		return m, cli.BadInputf("ci-seeder did not make the project %s, and leaves it alone; give --project a path of its own", project.Path)
	}
	return m, nil
}

// config lets only the API start a pipeline, and only the seeder's runner take a job.
func (m mark) config() string {
	var text strings.Builder
	text.WriteString("workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == \"api\"\n")
	for i := range m.jobs {
		fmt.Fprintf(&text, "%s%04d: {tags: [%s], script: [exit 1]}\n", jobPrefix, i+1, m.tag)
	}
	return text.String()
}

// trace returns a log of exactly the size, in lines that differ as a real one's do.
func (s shape) trace() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	text := make([]byte, 0, s.traceBytes+100)
	for line := 1; len(text) < s.traceBytes; line++ {
		text = fmt.Appendf(text, "\x1b[32;1mok\x1b[0m step %d built object %016x in %d ms\n", line, random.Uint64(), random.IntN(900))
	}
	return text[:s.traceBytes]
}

// archive returns a zip of exactly the size, which no transport can compress.
func (s shape) archive() ([]byte, error) {
	empty, err := zipOfNoise(0)
	if err != nil {
		return nil, err
	}
	return zipOfNoise(s.artifactBytes - len(empty))
}

func zipOfNoise(size int) ([]byte, error) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	file, err := archive.CreateHeader(&zip.FileHeader{Name: "noise.bin", Method: zip.Store})
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), int64(size))
	err = errors.Join(err, archive.Close())
	return content.Bytes(), err
}
