package publication

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// bisectText tells how to find the commit behind a pair that regressed.
func (r Report) bisectText(pair *artifact.Pair, test string) string {
	good, bad := r.details(pair.Old), r.details(pair.New)
	words := []string{"cperf", "bisect", "--good", cmp.Or(good.Ref, pair.Old), "--bad", cmp.Or(bad.Ref, pair.New), "--test", test}
	for _, name := range slices.Sorted(maps.Keys(bad.Variables)) {
		words = append(words, "--set", name+"="+bad.Variables[name])
	}
	words = append(words, cmp.Or(r.Folder, "."))
	for i, word := range words {
		words[i] = usertext.ShellWord(word)
	}
	fence, lines := markdown.CodeBlock(strings.Join(words, " "))
	text := "To find the commit, run this in a clone that has both versions:\n\n" + fence + "sh\n" + strings.Join(lines, "\n") + "\n" + fence + "\n\n"
	if good.Ref == "" || bad.Ref == "" {
		text += "If git has other names for them, give those. "
	}
	if r.Variable != "" {
		text += "If each commit has an image that is tagged with its SHA, add " + markdown.CodeSpan("--image-variable "+r.Variable) + "."
	}
	return text
}
