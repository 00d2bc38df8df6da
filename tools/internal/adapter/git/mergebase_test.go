package git

import (
	"strings"
	"testing"
)

func TestTheMergeBaseIsFoundBeyondAShallowClonesDepth(t *testing.T) {
	origin, commits := history(t, 2)
	for range 110 {
		do(t, origin, "commit", "--allow-empty", "-m", "on main")
	}
	do(t, origin, "switch", "--orphan", "pages")
	do(t, origin, "commit", "--allow-empty", "-m", "apart")
	do(t, origin, "switch", "--create", "topic", commits[1])
	do(t, origin, "commit", "--allow-empty", "-m", "on topic")
	clone := shallowClone(t, origin)
	if got, err := MergeBase(t.Context(), clone, "main"); got != commits[1] {
		t.Errorf("got %q, %v; want %s", got, err, commits[1])
	}
	for branch, want := range map[string]string{"pages": "shares no history", "gone": "fetch gone from origin"} {
		if _, err := MergeBase(t.Context(), clone, branch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", branch, err)
		}
	}
}
