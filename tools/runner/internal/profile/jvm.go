package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// recordJVM uses Flight Recorder, and reads its file with the tool beside the process's own java.
func recordJVM(ctx context.Context, r Request, pid int) ([]stack, error) {
	jfr := path.Join(path.Dir(programOf(pid)), "jfr")
	if _, err := os.Stat(jfr); err != nil {
		return nil, errors.New("this Java has no jfr to read Flight Recorder's file with")
	}
	// The JVM writes the file, where it sees its own /tmp.
	file := fmt.Sprintf("/tmp/cperf-%d-%d.jfr", pid, time.Now().UnixNano())
	defer os.Remove(procFile(pid, "root"+file))
	if err := jcmd(ctx, pid, "JFR.start name=cperf settings=none +jdk.ExecutionSample#enabled=true +jdk.ExecutionSample#period=1ms"); err != nil {
		return nil, err
	}
	pause(ctx, r.Duration)
	if err := jcmd(ctx, pid, "JFR.stop name=cperf filename="+file); err != nil {
		return nil, err
	}
	var events strings.Builder
	err := run(ctx, r, &events, jfr, "-J-XX:TieredStopAtLevel=1", "print", "--events", "jdk.ExecutionSample", "--stack-depth", "64", procFile(pid, "root"+file))
	return readEvents(events.String()), err
}

// jcmd sends a command by HotSpot's attach protocol. The program of that name is
// not in a JRE, and looks for the socket in its own container's /tmp.
func jcmd(ctx context.Context, pid int, command string) error {
	socket, trigger := procFile(pid, fmt.Sprint("root/tmp/.java_pid", pid)), procFile(pid, fmt.Sprint("root/tmp/.attach_pid", pid))
	listens := func() bool { _, err := os.Stat(socket); return err == nil }
	if !listens() {
		defer os.Remove(trigger)
		if err := cmp.Or(os.WriteFile(trigger, nil, 0o600), syscall.Kill(pid, syscall.SIGQUIT)); err != nil {
			return fmt.Errorf("attach to the JVM: %w", err)
		} else if !within(ctx, attachWait, listens) {
			return errors.New("the JVM lets nothing attach to it")
		}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return fmt.Errorf("attach to the JVM: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	// The protocol's version, the operation, and its three arguments.
	_, sendErr := io.WriteString(conn, "1\x00jcmd\x00"+command+"\x00\x00\x00")
	reply, err := io.ReadAll(io.LimitReader(conn, largestReply))
	if err := cmp.Or(sendErr, err); err != nil || !strings.HasPrefix(string(reply), "0\n") {
		return errors.Join(fmt.Errorf("the JVM refused %s: %.200s", strings.Fields(command)[0], strings.Join(strings.Fields(string(reply)), " ")), err)
	}
	return nil
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

var (
	javaFrame = regexp.MustCompile(`(?m)^\s+([^\s(]+)\.([^\s.(]+)\(.*?\)(?:\s+line:\s+(\d+))?\s*$`)
	// A lambda's class has a number and an address of its own in each process.
	generated = regexp.MustCompile(`\$\$Lambda.*`)
)

// readEvents reads what "jfr print" writes: each sample's frames, the innermost first.
func readEvents(text string) (stacks []stack) {
	for _, event := range strings.Split(text, "stackTrace = [")[1:] {
		s := stack{samples: 1}
		for _, parts := range slices.Backward(javaFrame.FindAllStringSubmatch(event, -1)) {
			if generated.MatchString(parts[1]) {
				continue
			}
			outer, _, _ := strings.Cut(parts[1], "$")
			line, _ := strconv.Atoi(parts[3]) // 0 where it is unknown
			s.frames = append(s.frames, artifact.Function{Name: parts[1] + "." + parts[2], File: strings.ReplaceAll(outer, ".", "/") + ".java", Line: line})
		}
		stacks = append(stacks, s)
	}
	return stacks
}
