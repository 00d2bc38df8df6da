package scaffold

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
)

// stage is what one stage of a Dockerfile says of the container that it becomes.
type stage struct {
	// base is the image that it, or the stage that it continues, begins with.
	base                 string
	variables            map[string]string
	exposed              []int
	command, healthCheck string
}

var (
	commentLine  = regexp.MustCompile(`(?m)^[ \t]*#.*\n?`)
	continuation = regexp.MustCompile(`\\[ \t]*\n`)
	bareDollar   = regexp.MustCompile(`\$([A-Za-z_]\w*)`)
	hereDocument = regexp.MustCompile(`<<-?["']?([A-Za-z_]\w*)`)
	assignment   = regexp.MustCompile(`(\w+)(?:=("[^"]*"|'[^']*'|\S*))?`)
)

// readStage returns the named stage of a Dockerfile, else its last.
func readStage(text, name string) stage {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = continuation.ReplaceAllString(commentLine.ReplaceAllString(text, ""), " ")
	global := &stage{variables: map[string]string{}}
	current, named := global, map[string]*stage{}
	var until string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if until != "" || len(words) < 2 {
			if slices.Equal(words, []string{until}) {
				until = ""
			}
			continue
		}
		if match := hereDocument.FindStringSubmatch(line); match != nil {
			until = match[1]
		}
		if instruction := strings.ToUpper(words[0]); instruction != "FROM" {
			current.apply(instruction, words[1:])
			continue
		}
		words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") })
		current = global.begin(append(words, "")[1], named)
		if len(words) == 4 {
			named[strings.ToLower(words[3])] = current
		}
	}
	return *cmp.Or(named[strings.ToLower(name)], current)
}

// begin returns a new stage, given the arguments before the first.
func (s *stage) begin(from string, named map[string]*stage) *stage {
	from = strings.ToLower(s.expand(from))
	next := *cmp.Or(named[from], &stage{base: from, variables: s.variables})
	next.variables, next.exposed = maps.Clone(next.variables), slices.Clone(next.exposed)
	return &next
}

func (s *stage) apply(instruction string, words []string) {
	rest := strings.Join(words, " ")
	switch instruction {
	case "ARG", "ENV":
		if instruction == "ENV" && len(words) == 2 && !strings.Contains(words[0], "=") {
			rest = words[0] + "=" + words[1]
		}
		for _, match := range assignment.FindAllStringSubmatch(rest, -1) {
			// A longer value is no port, and values that double each other would grow without end.
			if value := s.expand(strings.Trim(match[2], `"'`)); value != "" && len(value) < 256 {
				s.variables[match[1]] = value
			}
		}
	case "EXPOSE":
		for _, word := range words {
			first, _, _ := strings.Cut(strings.TrimSuffix(s.expand(strings.Trim(word, `"'`)), "/tcp"), "-")
			s.exposed = append(s.exposed, number(first))
		}
	case "CMD", "ENTRYPOINT":
		s.command = s.expand(strings.NewReplacer(`"`, " ", ",", " ").Replace(rest)) + " " + s.command
	case "HEALTHCHECK":
		s.healthCheck = s.expand(rest)
	}
}

func (s *stage) expand(text string) string {
	if expanded, err := compose.Expand(bareDollar.ReplaceAllString(text, "$${$1}"), s.variables); err == nil {
		return expanded
	}
	return text
}

// port returns the port that the stage says it listens on, or 0.
func (s *stage) port() int {
	checked, _ := probed(s.healthCheck)
	if slices.Contains(s.exposed, number(s.variables["PORT"])) {
		checked = cmp.Or(checked, webPort(number(s.variables["PORT"])))
	}
	return cmp.Or(checked, webPort(s.exposed...), portIn(portInCommand, s.command), webPort(number(s.variables["PORT"])), usualPort(s.base))
}

// usualPort returns the port of a well-known web server's image, or 0.
func usualPort(image string) int {
	if name := compose.ImageName(image); slices.Contains([]string{"nginx", "httpd", "caddy"}, name) || name == "php" && strings.Contains(image, "apache") {
		return 80
	}
	return 0
}
