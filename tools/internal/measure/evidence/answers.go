package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

const (
	// differenceAlpha is strict, as the requests of one iteration are not independent.
	differenceAlpha = 1e-5
	// A status must differ by statusShare of a name's answers, and a name's share of all requests by mixFactor.
	statusShare = 0.05
	mixFactor   = 1.5
	// Answers are smaller if head receives under smallerShare of base's bytes in mostRounds.
	smallerShare = 0.75
	mostRounds   = 0.9
	// listed is how many differences of one kind are spelled out.
	listed = 3
)

// differences says how head's answers, or the requests that they led to, are not base's.
func differences(base, head *artifact.Test) []string {
	before, after := byName(base), byName(head)
	var statuses, mix []string
	names := maps.Clone(before)
	maps.Copy(names, after)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if text := statusDifference(before[name], after[name]); text != "" {
			statuses = append(statuses, text)
		}
		if text := mixDifference(name, shareOf(before, name), shareOf(after, name)); text != "" {
			mix = append(mix, text)
		}
	}
	all := slices.Concat(statuses[:min(len(statuses), listed)], mix[:min(len(mix), listed)])
	if len(all) == 0 {
		return sizeDifference(base, head)
	}
	return all
}

func byName(test *artifact.Test) map[string]artifact.RequestName {
	names := map[string]artifact.RequestName{}
	for _, name := range test.Names {
		names[name.Name] = name
	}
	return names
}

func shareOf(names map[string]artifact.RequestName, name string) compare.Count {
	count := compare.Count{Hits: names[name].Requests}
	for _, other := range names {
		count.Of += other.Requests
	}
	return count
}

func mixDifference(name string, before, after compare.Count) string {
	exceeds := func(a, b compare.Count) bool { return a.Share() > mixFactor*b.Share() && a.Exceeds(b, differenceAlpha) }
	// "other" holds whichever names each side found rarest.
	if name == "other" || !exceeds(before, after) && !exceeds(after, before) {
		return ""
	}
	return fmt.Sprintf("%s is %.0f%% of head's requests and %.0f%% of base's", name, 100*after.Share(), 100*before.Share())
}

// statusDifference leaves out the server's errors, which the error rate judges.
func statusDifference(before, after artifact.RequestName) string {
	for _, status := range slices.Sorted(maps.Keys(after.Statuses)) {
		was, is := statusCount(before, status), statusCount(after, status)
		if isFault(status) || is.Share()-was.Share() < statusShare || !is.Exceeds(was, differenceAlpha) {
			continue
		}
		what := "answers " + status + " to"
		if strings.HasPrefix(status, "3") && status != "304" {
			what = "redirects (" + status + ")"
		}
		return fmt.Sprintf("head %s %.0f%% of %s, where base answers %s", what, 100*is.Share(), after.Name, commonest(before, status))
	}
	return ""
}

func isFault(status string) bool {
	return status == "0" || strings.HasPrefix(status, "5") && status != "501"
}

func statusCount(name artifact.RequestName, status string) compare.Count {
	count := compare.Count{Hits: name.Statuses[status]}
	for other, n := range name.Statuses {
		if !isFault(other) {
			count.Of += n
		}
	}
	return count
}

func commonest(name artifact.RequestName, except string) (status string) {
	for _, other := range slices.Sorted(maps.Keys(name.Statuses)) {
		if other != except && name.Statuses[other] > name.Statuses[status] {
			status = other
		}
	}
	return status
}

func sizeDifference(base, head *artifact.Test) []string {
	var rounds, smaller, before, after float64
	for b, h := range artifact.PairedRounds(base, head) {
		if b.ReceivedBytes > 0 && h.ReceivedBytes > 0 {
			rounds, before, after = rounds+1, before+b.ReceivedBytes, after+h.ReceivedBytes
			if h.ReceivedBytes < smallerShare*b.ReceivedBytes {
				smaller++
			}
		}
	}
	if rounds < compare.MinRounds || smaller < mostRounds*rounds {
		return nil
	}
	return []string{fmt.Sprintf("head's answers are %.0f%% smaller: %.0f bytes an iteration, against %.0f on base", 100*(1-after/before), after/rounds, before/rounds)}
}
