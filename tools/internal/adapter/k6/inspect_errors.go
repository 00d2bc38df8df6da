package k6

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// inspectLog is what k6 itself logged during an inspection.
type inspectLog struct {
	failure  inspectLogEntry
	warnings []inspectLogEntry
}

type inspectLogEntry struct {
	Level, Source, Hint string
	Message             string `json:"msg"`
}

func parseInspectLog(stderr []byte) inspectLog {
	var log inspectLog
	for line := range bytes.Lines(stderr) {
		var entry inspectLogEntry
		switch {
		case json.Unmarshal(line, &entry) != nil || entry.Source == "console":
		case entry.Level == "error":
			log.failure = entry
		case entry.Level == "warning" && !slices.Contains(log.warnings, entry):
			log.warnings = append(log.warnings, entry)
		}
	}
	return log
}

const maxCauseLength = 500

var (
	// k6 names the generated module, which the user has never seen.
	moduleNoise   = regexp.MustCompile(`^(GoError: |could not initialize '.*?inspect\.js': |could not load JS test '.*?inspect\.js': |json: |There were problems with the specified script configuration:\s+- )+`)
	syntaxError   = regexp.MustCompile(`(file://\S+): Line (\d+):\d+ (.*?)(?: \(and \d+ more errors\))?(?:\n|$)`)
	stackFrame    = regexp.MustCompile(`(file://\S+?):(\d+):\d+`)
	missingModule = regexp.MustCompile(`moduleSpecifier "(.*?)" couldn't be (found|recognised|retrieved)`)
	unknownModule = regexp.MustCompile(`unknown (?:module|dependency) ?: (\S+)`)
	notANumber    = regexp.MustCompile(`strconv\.Parse(?:Int|Float): parsing (".*"): invalid syntax`)
	// The parts of a message that are likely to be words of the script, most distinctive first.
	scriptWords = []*regexp.Regexp{
		regexp.MustCompile(`"([^"]+)"`), regexp.MustCompile(`'([^']+)'`), regexp.MustCompile("`([^`]+)`"),
		regexp.MustCompile(`(?:scenario|metric|field Options\.) ?([\w.-]+)`),
	}
)

// explain turns k6's last error into a problem at the user's file and line.
func (s *inspected) explain(failure inspectLogEntry) {
	// Masked first, as a secret may span the lines that are cut or joined below.
	message := moduleNoise.ReplaceAllString(s.Mask(failure.Message), "")
	if match := syntaxError.FindStringSubmatch(message); match != nil {
		s.problemAt(match[1], match[2], "syntax error ("+match[3]+")", "correct the JavaScript")
		return
	}
	if match := missingModule.FindStringSubmatch(message); match != nil {
		if _, reason, remote := strings.Cut(message, `Error : "`); remote {
			s.problem(s.lineOf(match[1]), "cannot fetch the module "+strconv.Quote(match[1])+": "+strings.TrimSuffix(reason[:min(len(reason), maxCauseLength)], `"`),
				"copy it into the repository; behind a proxy set HTTPS_PROXY, and under a private certificate authority SSL_CERT_FILE")
			return
		}
		s.problem(s.lineOf(match[1]), "cannot load the module "+strconv.Quote(match[1]), "give its path from the importing file, with its extension; copy a remote module into the repository")
		return
	}
	if match := unknownModule.FindStringSubmatch(message); match != nil {
		s.problem(s.lineOf(match[1]), "this k6 has no module "+strconv.Quote(match[1]), "correct the name, or give a k6 built with that extension with --k6")
		return
	}
	cause, stack, _ := strings.Cut(message, "\n\tat ")
	cause = strings.Join(strings.Fields(strings.ReplaceAll(cause, s.Root+"/", "")), " ")
	cause = notANumber.ReplaceAllString(cause, "an option is $1 where k6 needs a number")
	cause = strings.ToValidUTF8(cause[:min(len(cause), maxCauseLength)], "")
	if match := stackFrame.FindStringSubmatch(stack); match != nil {
		s.Threw = true
		s.problemAt(match[1], match[2], cause, "correct the init code; a variable that it needs comes from --set, --secret or cperf.yml")
		return
	}
	remedy := "correct the script's options"
	if failure.Hint == "script exception" {
		remedy = "correct the script's init code and imports"
	}
	s.problem(s.lineAbout(cause), cause, remedy)
}

// problemAt reports a place that k6 gave, which may be in an imported module.
func (s *inspected) problemAt(fileURL, lineNumber, cause, remedy string) {
	line, _ := strconv.Atoi(lineNumber) // matched as digits
	file := ""
	if parsed, err := url.Parse(fileURL); err == nil {
		file, _ = filepath.Rel(s.Root, parsed.Path)
	}
	switch {
	case file == s.Test.Script:
		s.problem(line, cause, remedy)
	case filepath.IsLocal(file) && filepath.Base(file) != "cperf-inspect.js":
		s.problem(line, cause+" (imported by "+s.Test.Script+")", remedy)
		s.Problems[len(s.Problems)-1].File = file
	default:
		s.problem(0, cause, remedy)
	}
}

// lineAbout finds the line for an error in the options, where k6 gives none.
func (s *inspected) lineAbout(message string) int {
	for _, pattern := range scriptWords {
		for _, match := range pattern.FindAllStringSubmatch(message, -1) {
			if line := s.lineOf(match[1]); line > 0 {
				return line
			}
		}
	}
	return s.lineOf("options")
}

// lineOf returns the first line of code that has a word, or 0.
func (s *inspected) lineOf(word string) int {
	pattern, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(word) + `($|\W)`)
	if err != nil { // the word is not UTF-8
		return 0
	}
	return 1 + slices.IndexFunc(strings.Split(s.text, "\n"), func(line string) bool {
		return !strings.HasPrefix(strings.TrimSpace(line), "//") && pattern.MatchString(line)
	})
}
