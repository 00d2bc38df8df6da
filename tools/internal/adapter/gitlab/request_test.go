package gitlab

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryAfterIsHonouredUpToACap(t *testing.T) {
	// synctest's clock starts at the first midnight of 2000.
	for header, want := range map[string]time.Duration{
		"0":                             0,
		"17":                            17 * time.Second,
		"9999999999999":                 time.Minute,
		"Sat, 01 Jan 2000 00:00:30 GMT": 30 * time.Second,
		"Fri, 31 Dec 1999 23:00:00 GMT": 0,
		"Sun, 02 Jan 2000 00:00:00 GMT": time.Minute,
		"":                              retries.First,
		"-1":                            retries.First,
		"soon":                          retries.First,
	} {
		synctest.Test(t, func(t *testing.T) {
			began, replies := time.Now(), []error{&Error{retryable: true, retryAfter: header}, nil}
			err := Retry(t.Context(), func() (err error) {
				err, replies = replies[0], replies[1:]
				return err
			})
			if got := time.Since(began); err != nil || (got-want).Abs() > retries.First/10 {
				t.Errorf("Retry-After %q: %v after a wait of %v, want %v", header, err, got, want)
			}
		})
	}
}
