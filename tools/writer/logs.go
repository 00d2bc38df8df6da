package writer

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

const logsDir = "logs"

// instanceLog matches VARIANT-START-SERVICE.log, and a command's VARIANT-START.log.
var instanceLog = regexp.MustCompile(`^([a-z]+)-(\d+)(?:-(.+))?\.log$`)

func (s *sender) sendLogs() (unread cli.Problems) {
	entries, err := os.ReadDir(filepath.Join(s.runDir, logsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cli.Problems{{Cause: err.Error(), Remedy: "all else was sent"}}
	}
	for _, entry := range entries {
		match := instanceLog.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		variant, service, clock := match[1], match[3], containerClock()
		if service == "" {
			start, _ := strconv.Atoi(match[2]) // the pattern allows only digits
			service, clock = s.run.Plan.Target.Service, commandClock(s.began(variant, start))
		}
		own := tags{"variant": variant, "container_name": service}
		unread = append(unread, s.read(filepath.Join(logsDir, entry.Name()), func(r io.Reader) error {
			return eachLine(r, func(line string) {
				if at, message, ok := clock(line); ok {
					s.add("docker_log", at, own, fields{"message": clip(message)})
				}
			})
		})...)
	}
	return unread
}

// A clock gives each line of a log a time of its own, or leaves the line out.
type clock func(line string) (at time.Time, message string, ok bool)

// containerClock reads Docker's timestamps; the output of Compose and of a seed
// command has none. A line whose instant is taken moves to the next free
// nanosecond. The table is bounded, as a run keeps only the end of such a log.
func containerClock() clock {
	after := map[int64]int64{}
	return func(line string) (time.Time, string, bool) {
		stamp, message, _ := strings.Cut(line, " ")
		logged, err := time.Parse(time.RFC3339Nano, stamp)
		free := logged.UnixNano()
		if err != nil || !time.Unix(0, free).Equal(logged) {
			return time.Time{}, "", false
		}
		for after[free] != 0 {
			free = after[free]
		}
		after[logged.UnixNano()], after[free] = free+1, free+1
		return time.Unix(0, free), message, true
	}
}

// commandClock keeps the order of lines that have no times.
func commandClock(at time.Time) clock {
	return func(line string) (time.Time, string, bool) {
		at = at.Add(time.Nanosecond)
		return at, line, true
	}
}

// began returns when an instance was first loaded, or else a moment of its own.
func (s *sender) began(variant string, start int) time.Time {
	for _, test := range s.run.Tests {
		for _, launch := range test.Launches {
			if launch.Variant == variant && launch.Start == start {
				return launch.Began
			}
		}
	}
	return s.at.Add(time.Duration(start) * 100 * time.Millisecond)
}

// eachLine cuts a line of any length to a little more than clip keeps.
func eachLine(r io.Reader, visit func(string)) error {
	lines := bufio.NewReaderSize(textfile.Decode(r), 2*maxTextBytes)
	for continued := false; ; {
		line, more, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !continued {
			visit(string(line))
		}
		continued = more
	}
}
