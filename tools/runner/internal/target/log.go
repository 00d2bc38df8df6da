package target

import (
	"errors"
	"fmt"
	"io"
	"os"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// logFile is a kept log, capped in size. Secrets are masked before they reach the disk or a quote.
type logFile struct {
	io.WriteCloser
	file   *os.File
	capped *bounded.Log
	tail   process.Tail
}

func (s Setting) openLog(name string) (*logFile, error) {
	path, err := s.logPath(name)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, fmt.Errorf("keep a log: %w", err)
	}
	log := &logFile{file: file, capped: bounded.NewLog(file)}
	log.WriteCloser = s.Secrets.Writer(io.MultiWriter(&log.tail, log.capped))
	return log, nil
}

func (l *logFile) Close() error {
	return errors.Join(l.WriteCloser.Close(), l.capped.Close(), l.file.Close())
}

// logged runs an action whose output goes to a log, and quotes that if it fails.
func (s Setting) logged(name, action string, run func(output io.Writer) error) error {
	log, err := s.openLog(name)
	if err != nil {
		return err
	}
	err = run(log)
	closeErr := log.Close()
	if err != nil {
		return fmt.Errorf("%s: %w%s", action, err, log.tail.Quote())
	}
	return closeErr
}
