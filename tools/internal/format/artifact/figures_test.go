package artifact

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestANullFigureIsAbsent(t *testing.T) {
	var round Round
	err := json.Unmarshal([]byte(`{"figures": {"rps": null, "error_pct": 0}}`), &round)
	if want := (Figures{MetricErrors: 0}); err != nil || !maps.Equal(round.Figures, want) {
		t.Errorf("got %v, %v; want %v", round.Figures, err, want)
	}
}
