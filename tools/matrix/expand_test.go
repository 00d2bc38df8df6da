package matrix

import "testing"

func TestVariablesAreExpandedOnceAsByARunner(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"IMAGE": "shop", "PRICE": "$IMAGE"}[name] }
	if got, want := expand("A=$IMAGE:1\nB=${IMAGE}s\nC=$$IMAGE\nD=$PRICE\nE=$UNSET", getenv), "A=shop:1\nB=shops\nC=$IMAGE\nD=$IMAGE\nE="; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
