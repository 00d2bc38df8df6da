package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// The files of one launch.
const (
	samplesFile   = "samples.json.gz"
	logFile       = "k6.log"
	resourcesFile = "resources.jsonl"
)

var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// testFolder names a test's folder. The number keeps it unique, whatever the name.
func testFolder(index int, name string) string {
	slug := strings.Trim(unsafeInPath.ReplaceAllString(name, "-"), "-")
	return path.Join("tests", fmt.Sprintf("%02d-%.40s", index+1, slug))
}

// sampleFiles names the stream of each segment.
func sampleFiles(segments int) []string {
	if segments == 1 {
		return []string{samplesFile}
	}
	names := make([]string, segments)
	for i := range names {
		names[i] = fmt.Sprintf("samples-%d.json.gz", i+1)
	}
	return names
}

// launchFiles are a launch's open files. Secrets are masked on the way in.
type launchFiles struct {
	samples        []io.Writer
	log, resources io.Writer
	counter        sampleCounter
	tail           process.Tail

	dir     string
	secrets *secret.Set
	// closers is ordered from the outermost writer to the files.
	closers []io.Closer
}

// createLaunchFiles passes each segment's masked samples on to its follower too.
func createLaunchFiles(dir string, followers []io.Writer, secrets *secret.Set) (*launchFiles, error) {
	f := &launchFiles{dir: dir, secrets: secrets}
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755))
	create := func(name string) io.Writer {
		file, createErr := os.Create(filepath.Join(dir, name))
		if err = errors.Join(err, createErr); createErr == nil {
			f.closers = append(f.closers, file)
		}
		return file
	}
	capped := bounded.NewLog(create(logFile))
	log := secrets.Writer(io.MultiWriter(&f.tail, capped))
	f.log, f.resources = log, create(resourcesFile)
	writers := []io.Closer{log, capped}
	for i, name := range sampleFiles(len(followers)) {
		// The fastest level, because this runs beside the component that is being measured.
		packed, _ := gzip.NewWriterLevel(create(name), gzip.BestSpeed) // the level is valid
		samples := secrets.Writer(io.MultiWriter(packed, followers[i]))
		f.samples, writers = append(f.samples, io.MultiWriter(&f.counter, samples)), append(writers, samples, packed)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create the files for k6's output: %w", err), f.close())
	}
	f.closers = append(writers, f.closers...)
	return f, nil
}

func (f *launchFiles) close() error {
	var errs []error
	for _, closer := range f.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// keepOutputs keeps k6's own summary, and the files of a script's handleSummary.
func (f *launchFiles) keepOutputs(workDir string) error {
	entries, _ := os.ReadDir(workDir) // absent if k6 never started
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || name == samplesFile || name == logFile || name == resourcesFile {
			continue
		}
		data, err := bounded.ReadFile(filepath.Join(workDir, name), maxSummaryBytes)
		if err == nil {
			err = os.WriteFile(filepath.Join(f.dir, name), []byte(f.secrets.Mask(string(withoutSetupData(data)))), 0o644)
		}
		if err != nil {
			return fmt.Errorf("keep k6's summary: %w", err)
		}
	}
	return nil
}

// maxSummaryBytes is as much as a container may hand back.
const maxSummaryBytes = 256 << 20

// withoutSetupData removes from a JSON summary what setup() returned: often a login.
func withoutSetupData(data []byte) []byte {
	var summary map[string]json.RawMessage
	if json.Unmarshal(data, &summary) != nil || summary["setup_data"] == nil {
		return data
	}
	delete(summary, "setup_data")
	data, _ = json.MarshalIndent(summary, "", "  ") // it was just read
	return data
}

// sampleCounter follows k6's stream for the progress line. It may miss a request
// that two writes share, which the results never do.
type sampleCounter struct{ bytes, requests atomic.Int64 }

func (c *sampleCounter) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	c.requests.Add(int64(bytes.Count(p, []byte(`"metric":"http_reqs"`))))
	return len(p), nil
}
