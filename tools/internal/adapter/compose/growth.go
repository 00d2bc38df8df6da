package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	maxEnvFileBytes = 4 << 20
	maxGrowthBytes  = 16 << 20
	maxReferences   = 50_000
	// compose-go's time grows with the square of the references on a line.
	maxBracesOnLine = 200
)

const growthRemedy = "keep long texts in files of their own, and mount those"

// growth counts what variables add to a file before any is replaced, since a few
// lines that each repeat the one before would fill the memory.
type growth struct{ references, bytes int }

// add returns the most that a text can expand to.
func (g *growth) add(text string, sizeOf func(name string) int) (int, error) {
	for line := range strings.Lines(text) {
		if strings.Count(line, "${")-strings.Count(line, "$${") > maxBracesOnLine {
			return 0, fmt.Errorf("a line has more than the limit of %d ${...}", maxBracesOnLine)
		}
	}
	before := g.bytes
	for _, name := range References(text) {
		g.references, g.bytes = g.references+1, g.bytes+sizeOf(name)
	}
	switch {
	case g.references > maxReferences:
		return 0, fmt.Errorf("variables are used more than the limit of %d times", maxReferences)
	case g.bytes > maxGrowthBytes:
		return 0, fmt.Errorf("variables expand to more than the limit of %d MiB", maxGrowthBytes>>20)
	}
	return len(text) + g.bytes - before, nil
}

// envStatement is a comment, or a name with a value that quotes may carry over several lines.
var envStatement = regexp.MustCompile(`#.*|([\pL\pN_.\[\]-]+)[ \t]*[=:][ \t]*(?:'(?:[^'\\]|\\(?s:.))*'|("(?:[^"\\]|\\(?s:.))*"|.*))`)

// checkEnvGrowth follows the values that an env file builds from its earlier ones.
func checkEnvGrowth(text string, lookup func(string) (string, bool)) error {
	if !strings.Contains(text, "$") {
		return nil
	}
	var all growth
	sizes := map[string]int{}
	for _, at := range envStatement.FindAllStringSubmatchIndex(text, -1) {
		if at[2] < 0 {
			continue
		}
		name, size := text[at[2]:at[3]], at[1]-at[0]
		if at[4] >= 0 { // single quotes keep a $ as it is
			var err error
			size, err = all.add(text[at[4]:at[5]], func(name string) int {
				value, _ := lookup(name)
				return max(len(value), sizes[name])
			})
			if err != nil {
				return fmt.Errorf("line %d: %w", 1+strings.Count(text[:at[0]], "\n"), err)
			}
		}
		sizes[name] = size
	}
	return nil
}

// checkGrowth reports a document whose variables pass a limit.
func (l *loading) checkGrowth(file string, node *yaml.Node, variables map[string]string, all *growth) bool {
	if _, err := all.add(node.Value, func(name string) int { return len(variables[name]) }); err != nil {
		l.report(position{file, node.Line}, err.Error(), growthRemedy)
		return false
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !l.checkGrowth(file, child, variables, all) })
}
