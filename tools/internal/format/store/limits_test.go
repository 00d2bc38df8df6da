package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestRecordsAndSnapshotsPastTheirLimitsAreRefused(t *testing.T) {
	testenv.Slow(t, "writes records of the largest size")
	t.Parallel()
	dir := t.TempDir()
	if err := os.Symlink("/dev/zero", filepath.Join(dir, "endless.json")); err != nil {
		t.Fatal(err)
	}
	_, endless := folder(dir).read(t.Context(), ".", []string{"endless.json"})
	_, nested := decode(bytes.Repeat([]byte("["), 100_000))
	_, expanding := unpack(bytes.Repeat(pack(make([]byte, 1<<20)), 1000))
	for want, err := range map[string]error{"limit of 64 MiB": endless, "limit of 100 levels": nested, "limit of 256 MiB": expanding} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want the %s", err, want)
		}
	}
}
