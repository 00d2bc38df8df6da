package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const (
	snapshotPrefix = "snapshot-1-"
	// snapshotRuns serves a merge base up to 100 runs behind the newest.
	snapshotRuns = DefaultWindow + 100
	// keptSnapshots lets a reader finish while writers replace the one that it chose.
	keptSnapshots    = 3
	maxUnpackedBytes = 256 << 20
)

// snapshot is a registry's history as one writer saw it: every name, and the
// newest records. Each is a file of its own, made from the list of files alone,
// so one that is stale, damaged or missing costs requests and loses nothing.
type snapshot struct {
	// Names is sorted.
	Names   []string                   `json:"names"`
	Records map[string]json.RawMessage `json:"records"`

	history, file string
}

// covers reports whether the snapshot lists the earliest record of a page.
func (s *snapshot) covers(page []gitlab.PackageFile) bool {
	for _, file := range slices.Backward(page) {
		if recordName.MatchString(file.Name) {
			_, found := slices.BinarySearch(s.Names, file.Name)
			return found
		}
	}
	return false
}

// snapshots returns those of the last listing, newest first.
func (r *registry) snapshots() []gitlab.PackageFile {
	files := slices.DeleteFunc(slices.Clone(r.files), func(file gitlab.PackageFile) bool { return !strings.HasPrefix(file.Name, snapshotPrefix) })
	slices.SortFunc(files, func(a, b gitlab.PackageFile) int { return cmp.Compare(b.ID, a.ID) })
	return files
}

func (r *registry) loadSnapshot(ctx context.Context, history string) error {
	files := r.snapshots()
	if len(files) == 0 {
		r.snapshot = snapshot{}
		return nil
	}
	if r.snapshot.history == history && r.snapshot.file == files[0].Name {
		return nil
	}
	packed, err := r.client.Download(ctx, r.packageOf(history), files[0].Name)
	if err != nil && !gitlab.IsNotFound(err) {
		return err
	}
	r.snapshot = snapshot{}
	if data, err := unpack(packed); err != nil || json.Unmarshal(data, &r.snapshot) != nil {
		r.snapshot = snapshot{}
	}
	r.snapshot.history, r.snapshot.file = history, files[0].Name
	return nil
}

// renewSnapshot follows an exact listing.
func (r *registry) renewSnapshot(ctx context.Context, history string) error {
	names := r.listed()
	if slices.Equal(names, r.snapshot.Names) {
		return nil
	}
	index := newIndex(names)
	records, err := r.read(ctx, history, namesOf(slices.Concat(index.Runs[max(len(index.Runs)-snapshotRuns, 0):], index.Pins)))
	if err != nil {
		return err
	}
	maps.DeleteFunc(records, func(_ string, data []byte) bool { return !json.Valid(data) })
	next := snapshot{Names: names, Records: map[string]json.RawMessage{}}
	for name, data := range records {
		next.Records[name] = data
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	// The name differs from that of the snapshot that it replaces, which may be damaged.
	name := fmt.Sprintf("%s%.8x.json.gz", snapshotPrefix, sha256.Sum256(slices.Concat([]byte(r.snapshot.file), data)))
	older := r.snapshots()
	if err := r.create(ctx, history, name, pack(data)); err != nil {
		return err
	}
	return r.dropSnapshots(ctx, history, older[min(keptSnapshots-1, len(older)):])
}

// dropSnapshots leaves them to a later writer if this one may not delete.
func (r *registry) dropSnapshots(ctx context.Context, history string, files []gitlab.PackageFile) error {
	for _, file := range files {
		err := r.client.DeletePackageFile(ctx, r.packageOf(history), file)
		if gitlab.Status(err) == http.StatusForbidden {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data) // a buffer takes every write
	writer.Close()
	return packed.Bytes()
}

func unpack(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(bounded.Reader(reader, maxUnpackedBytes))
	if err == nil {
		_, err = bounded.CheckJSON(data, bounded.MaxJSONValues)
	}
	return data, err
}
