package summarizer

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// shardCount returns the number of shards to merge, or 0 if this is no merge.
// One shard's run folder alone is none: that is how the shard gets its results.
func shardCount(f flags) int {
	if f.Shards > 0 {
		return f.Shards
	}
	for _, input := range f.Inputs {
		var shard *artifact.Shard
		if path, ok := resultsFile(input); ok {
			var results artifact.Results
			_ = artifact.Read(path, &results) // reading it as an input reports the error
			shard = results.Shard
		} else if dir, ok := runFolder(input); ok && len(f.Inputs) > 1 {
			var run artifact.Run
			_ = artifact.Read(filepath.Join(dir, artifact.RunFile), &run) // as above
			shard = run.Plan.Shard
		}
		if shard != nil {
			return min(max(shard.Count, 1), artifact.MaxShards)
		}
	}
	return 0
}

// resultsFile accepts one of cperf's records, or an output folder with results and no run.
func resultsFile(input string) (path string, ok bool) {
	if dir, isFolder := runFolder(input); isFolder {
		if _, err := os.Stat(filepath.Join(dir, artifact.RunFile)); err == nil {
			return "", false
		}
		input = filepath.Join(input, artifact.ResultsFile)
	}
	// A pipe can be read only once.
	if info, err := os.Stat(input); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(input)
	if err != nil {
		return "", false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(textfile.Decode(file), 64<<10)) // what was read will do
	return input, bytes.Contains(start, []byte(`"schema_version"`))
}

// mergeShards returns results beside its error too. They hold the error as their
// failure, so that the verdict and the note can name the shard.
func mergeShards(p entry.Process, inputs []string, count int) (*artifact.Results, error) {
	var files []summary.ShardFile
	var unread []string
	for _, input := range inputs {
		if results, err := readShard(input); err != nil {
			unread = append(unread, err.Error())
		} else {
			files = append(files, summary.ShardFile{Path: input, Results: results})
		}
	}
	all, err := summary.MergeShards(files, count)
	if err != nil {
		all = &artifact.Results{Subject: files[0].Subject, Time: files[0].Time, Tests: []artifact.Test{}, Failure: err.Error()}
	}
	all.Failure = strings.TrimSpace(strings.Join(slices.Insert(unread, 0, all.Failure), "\n"))
	if err == nil && all.Failure != "" {
		err = errors.New("the shards make no whole run: " + all.Failure)
	}
	claim(p, &all.Subject)
	return all, err
}

func readShard(input string) (*artifact.Results, error) {
	path, ok := resultsFile(input)
	if dir, isFolder := runFolder(input); isFolder && !ok {
		return summary.Run(dir)
	}
	var results artifact.Results
	return &results, artifact.Read(cmp.Or(path, input), &results)
}

// claim makes the merging job the results' own, as it is the one with the report.
func claim(p entry.Process, subject *artifact.Subject) {
	own := artifact.JobSubject(p.Getenv, p.Getenv("CPERF_COMPONENT"))
	if own.JobID == 0 {
		return
	}
	subject.JobID, subject.JobURL = own.JobID, own.JobURL
	if subject.Component == "" { // no shard was left to say
		subject.Component, subject.Commit, subject.PipelineID = own.Component, own.Commit, own.PipelineID
	}
}

func checkShards(count int) error {
	if count < 0 || count > artifact.MaxShards {
		return cli.BadInputf("--shards cannot be %d; give a number from 1 to %d", count, artifact.MaxShards)
	}
	return nil
}
