package gitlab

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestRepliesAndListsHaveAnEnd(t *testing.T) {
	testenv.Slow(t, "reads replies of the largest size")
	t.Parallel()
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	fmt.Fprint(packer, strings.Repeat("x", 1<<20))
	packer.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page := r.FormValue("page"); page != "" {
			number, _ := strconv.Atoi(page)
			w.Header().Set("X-Next-Page", strconv.Itoa(number+100))
			fmt.Fprint(w, "[]")
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bytes.Repeat(member.Bytes(), maxReplyBytes>>20+1)) // the client may have left
	}))
	defer server.Close()
	client, err := New(Config{APIURL: server.URL, Token: "a-token"})
	if err != nil {
		t.Fatal(err)
	}
	_, file := client.File(t.Context(), 1, "main", "name")
	_, download := client.Download(t.Context(), Package{Project: "1", Name: "name", Version: "1"}, "name")
	_, list := client.Milestones(t.Context(), "1")
	for want, err := range map[string]error{"limit of 128 MiB": file, "limit of 64 MiB": download, "limit of 2000 pages": list} {
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "tried") {
			t.Errorf("got %v, want the %s at the first attempt", err, want)
		}
	}

	archive, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := client.DownloadArtifacts(t.Context(), 1, 1, archive, 2*maxReplyBytes); err != nil {
		t.Errorf("an archive has its caller's limit alone, but: %v", err)
	}
}
