package spelling

import "testing"

func TestRemedy(t *testing.T) {
	known := []string{"url", "one_off", "margins", "port"}
	for word, want := range map[string]string{
		"margin":  `did you mean "margins"?`,
		"One-Off": `did you mean "one_off"?`,
		"prot":    `did you mean "port"?`,
		"dir":     "use one of margins, one_off, port, url",
		"":        "use one of margins, one_off, port, url",
	} {
		if got := Remedy(word, known); got != want {
			t.Errorf("Remedy(%q) = %s, want %s", word, got, want)
		}
	}
}
