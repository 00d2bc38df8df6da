package store

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// fakeRegistry is a GitLab, and a job in it that has only its job token.
type fakeRegistry struct {
	*gitlabtest.Server
	t testing.TB
}

func newRegistry(t testing.TB, role gitlabtest.Role) fakeRegistry {
	server := gitlabtest.New(t)
	server.Project.SetRole(server.Bot, role)
	return fakeRegistry{server, t}
}

func (r fakeRegistry) open() *Store {
	return open(r.t, "gitlab", map[string]string{"CI_API_V4_URL": r.APIURL, "CI_PROJECT_ID": "42", "CI_JOB_TOKEN": r.Bot.JobToken})
}

// upload stores runs as writers would that were killed before they made a snapshot.
func (r fakeRegistry) upload(from, to int) {
	for n := from; n < to; n++ {
		data, _ := json.Marshal(runAt(n))
		r.Project.AddPackageFile(packageName, shop.name(), nameOf(r.t, runAt(n)), data)
	}
}

func (r fakeRegistry) files(prefix string) (n int) {
	for _, file := range r.Project.PackageFiles(packageName, shop.name()) {
		if strings.HasPrefix(file.Name, prefix) {
			n++
		}
	}
	return n
}

// requestsToRead checks that the newest window of n runs is read, and returns its cost.
func (r fakeRegistry) requestsToRead(n int) int {
	r.t.Helper()
	before := len(r.Requests())
	wantRuns(r.t, r.open(), max(n-DefaultWindow, 0), n)
	return len(r.Requests()) - before
}

func open(t testing.TB, address string, env map[string]string) *Store {
	t.Helper()
	s, err := Open(address, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func record(t testing.TB, s *Store, run artifact.HistoryRun) Entry {
	t.Helper()
	entry, _, err := s.Add(t.Context(), run)
	if err == nil {
		_, err = s.Tidy(t.Context(), shop, Retention{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func newestRuns(t testing.TB, s *Store) ([]artifact.HistoryRun, error) {
	index, err := s.Index(t.Context(), shop)
	if err != nil {
		return nil, err
	}
	return s.Load(t.Context(), shop, index.Runs[max(len(index.Runs)-DefaultWindow, 0):]...)
}

func wantRuns(t testing.TB, s *Store, from, to int) {
	t.Helper()
	var want []artifact.HistoryRun
	for n := from; n < to; n++ {
		want = append(want, runAt(n))
	}
	got, err := newestRuns(t, s)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("error %v, runs:\n%s", err, diff)
	}
}

func TestReadingTheRegistryTakesThreeRequestsHoweverLongItsHistory(t *testing.T) {
	testenv.Slow(t, "writes a long history")
	for _, n := range []int{10, 1000, 10_000} {
		r := newRegistry(t, gitlabtest.Maintainer)
		r.upload(0, n-1)
		record(t, r.open(), runAt(n-1))
		if got := r.requestsToRead(n); got != 3 {
			t.Errorf("%d runs took %d requests", n, got)
		}
	}
}

func TestASnapshotThatIsStaleOrDamagedLosesNothingAndIsRepaired(t *testing.T) {
	for name, harm := range map[string]func(fakeRegistry){
		"stale": func(fakeRegistry) {},
		"overtaken by a slow writer's": func(r fakeRegistry) {
			r.Project.AddPackageFile(packageName, shop.name(), snapshotPrefix+"slow", r.Project.PackageFiles(packageName, shop.name())[151].Content)
		},
		"damaged": func(r fakeRegistry) {
			r.Project.AddPackageFile(packageName, shop.name(), snapshotPrefix+"bad", []byte("junk"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t, gitlabtest.Developer)
			r.upload(0, 150)
			record(t, r.open(), runAt(150))
			r.upload(151, 280)
			harm(r)
			r.requestsToRead(280)
			record(t, r.open(), runAt(279))
			if got := r.requestsToRead(280); got != 3 {
				t.Errorf("after the repair a read took %d requests", got)
			}
		})
	}
}

func TestAGitLabThatListsOldestFirstIsReadToTheEnd(t *testing.T) {
	r := newRegistry(t, gitlabtest.Developer)
	r.Project.ConfigureRegistry(gitlabtest.RegistrySettings{IgnoreOrder: true})
	r.upload(0, 120)
	record(t, r.open(), runAt(120))
	r.upload(121, 230)
	r.requestsToRead(230)
}

func TestAnUploadWhoseReplyIsLostIsStoredOnce(t *testing.T) {
	r := newRegistry(t, gitlabtest.Developer)
	r.Inject(gitlabtest.Fault{Method: http.MethodPut, Status: http.StatusBadGateway, RetryAfter: "0", AfterWrite: true})
	record(t, r.open(), runAt(0))
	record(t, r.open(), runAt(0))
	if got := r.files(""); got != 2 {
		t.Errorf("want a record and a snapshot, got %d files", got)
	}
}

func TestLosingTheRaceForANameIsNoErrorWhereDuplicatesAreForbidden(t *testing.T) {
	r := newRegistry(t, gitlabtest.Developer)
	r.Project.ConfigureRegistry(gitlabtest.RegistrySettings{ForbidDuplicates: true})
	r.Inject(gitlabtest.Fault{Method: http.MethodPut, Before: func() { r.upload(0, 1) }})
	record(t, r.open(), runAt(0))
	wantRuns(t, r.open(), 0, 1)
}

func TestA404ForAListedRecordIsARefusalAndNotAGap(t *testing.T) {
	r := newRegistry(t, gitlabtest.Developer)
	r.upload(0, 3)
	r.Inject(gitlabtest.Fault{PathSuffix: nameOf(t, runAt(1)), Status: http.StatusNotFound})
	if runs, err := newestRuns(t, r.open()); err == nil {
		t.Errorf("read %d runs", len(runs))
	}
}

func TestARecordThatRetentionTakesDuringAReadIsLeftOut(t *testing.T) {
	r := newRegistry(t, gitlabtest.Maintainer)
	r.upload(0, 3)
	r.Inject(gitlabtest.Fault{PathSuffix: nameOf(t, runAt(0)), Before: func() {
		if _, err := r.open().Tidy(t.Context(), shop, Retention{Runs: 2}); err != nil {
			t.Error(err)
		}
	}})
	wantRuns(t, r.open(), 1, 3)
}

func TestOldSnapshotsGoWhenAWriterMayDelete(t *testing.T) {
	r := newRegistry(t, gitlabtest.Developer)
	for n := range 6 {
		record(t, r.open(), runAt(n))
	}
	r.Project.SetRole(r.Bot, gitlabtest.Maintainer)
	record(t, r.open(), runAt(6))
	if got := r.files(snapshotPrefix); got != keptSnapshots {
		t.Errorf("%d snapshots are left", got)
	}
}

func BenchmarkReadRegistry(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := newRegistry(b, gitlabtest.Maintainer)
			r.upload(0, n-1)
			record(b, r.open(), runAt(n-1))
			before := len(r.Requests())
			for b.Loop() {
				if runs, err := newestRuns(b, r.open()); err != nil || len(runs) == 0 {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(r.Requests())-before)/float64(b.N), "requests/read")
		})
	}
}
