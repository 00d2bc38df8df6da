package target

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
)

func TestOnlyCoresThatCperfChoseAreWidenedAndThenGivenBack(t *testing.T) {
	for pinned, want := range map[string][]string{"1": {"0,1", "1"}, "2-3": nil, "": nil} {
		var got []string
		engine := engineOf(t, func(w http.ResponseWriter, r *http.Request) {
			var update struct{ CpusetCpus string }
			if strings.HasSuffix(r.URL.Path, "/abc/update") && json.NewDecoder(r.Body).Decode(&update) == nil {
				got = append(got, update.CpusetCpus)
				_, _ = w.Write([]byte("{}"))
			}
		})
		instance := &composeInstance{
			composeBuild: &composeBuild{composeTarget: &composeTarget{engine: engine}, main: compose.Service{Name: "api"}},
			containers:   []docker.Container{{ID: "abc", Service: "api", CPUSet: pinned}},
		}
		undo, err := instance.Widen(t.Context(), []int{1}, []int{0, 1})
		if err == nil {
			err = undo()
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("pinned to %q: moved to %q, with the error %v", pinned, got, err)
		}
	}
}
