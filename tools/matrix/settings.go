package matrix

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// settingsFile records, in a run's folder, what the list said of its versions.
const settingsFile = "settings.txt"

// settingsOf returns NAME=value for the list's variable, and then for the version's own.
func settingsOf(list *config.Versions, version string) []string {
	details := list.Details[version]
	settings := []string{list.Variable + "=" + cmp.Or(details.Value, version)}
	for _, name := range slices.Sorted(maps.Keys(details.Variables)) {
		settings = append(settings, name+"="+details.Variables[name])
	}
	return settings
}

func settingsText(list *config.Versions, pair pairing) string {
	text := fmt.Sprintf("head %q\n", settingsOf(list, pair.New))
	if pair.Old != "" {
		text += fmt.Sprintf("base %q\n", settingsOf(list, pair.Old))
	}
	return text
}

// settingsChanged reports whether a saved run is known to have had other settings than the list now gives.
func settingsChanged(out string, list *config.Versions, pair pairing) bool {
	saved, err := os.ReadFile(filepath.Join(runDir(out, pair), settingsFile))
	return err == nil && string(saved) != settingsText(list, pair)
}
