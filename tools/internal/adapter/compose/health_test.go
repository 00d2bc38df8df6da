package compose

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// watchFor polls a check for ten minutes of made-up time, and returns when it first
// left the state starting, for which state, and how often the check ran in all.
func watchFor(check HealthCheck, answer func(at time.Duration, command []string) (string, error)) (ended time.Duration, state string, runs int) {
	var at time.Duration
	watch := check.Over(HealthCheck{}).Watch(nil, func() time.Time { return time.Unix(0, 0).Add(at) })
	for ; at < 10*time.Minute; at += 250 * time.Millisecond {
		watch.Poll(context.Background(), func(_ context.Context, command []string) (string, error) {
			runs++
			return answer(at, command)
		})
		if state == "" && watch.State != HealthStarting {
			ended, state = at, watch.State
		}
	}
	return ended, state, runs
}

func passesFrom(ready time.Duration) func(time.Duration, []string) (string, error) {
	return func(at time.Duration, _ []string) (string, error) {
		if at < ready {
			return "", errors.New("exit status 1")
		}
		return "", nil
	}
}

var ping = []string{"CMD", "ping"}

func TestAHealthCheckRunsUntilItPassesAndNeverAfter(t *testing.T) {
	ended, state, runs := watchFor(HealthCheck{Test: ping}, passesFrom(2*time.Second))
	if ended != 2*time.Second || state != HealthHealthy || runs != 9 {
		t.Errorf("%s after %s, with %d runs", state, ended, runs)
	}
}

func TestAServiceIsUnhealthyNoSoonerThanItsOwnSettingsSay(t *testing.T) {
	for want, check := range map[time.Duration]HealthCheck{
		90 * time.Second: {Test: ping},
		10 * time.Second: {Test: ping, Interval: 2 * time.Second, Retries: 5},
		80 * time.Second: {Test: ping, Interval: 10 * time.Second, Retries: 2, StartPeriod: 65 * time.Second},
	} {
		if ended, state, _ := watchFor(check, passesFrom(time.Hour)); ended != want || state != HealthUnhealthy {
			t.Errorf("%+v: %s after %s, want unhealthy after %s", check, state, ended, want)
		}
		if _, state, _ := watchFor(check, passesFrom(want)); state != HealthHealthy {
			t.Errorf("%+v: a service that is ready for the last try is %s", check, state)
		}
	}
}

func TestADatabaseIsNotHealthyWhileOnlyItsPrivateServerRuns(t *testing.T) {
	const (
		private = "  sl  local_address rem_address   st\n   0: 0B00007F:A1B2 00000000:0000 0A 0\n   1: 00000000000000000000000001000000:1538 0:0000 0A 0\n"
		public  = private + "   2: 00000000:1538 00000000:0000 0A 0\n"
	)
	for listens, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: defaultInterval} {
		ended, _, _ := watchFor(HealthCheck{Test: []string{"CMD-SHELL", "pg_isready"}}, func(at time.Duration, _ []string) (string, error) {
			if at < listens {
				return private, nil
			}
			return public, nil
		})
		if ended != want {
			t.Errorf("listening from %s: healthy after %s, want %s", listens, ended, want)
		}
	}
}

func TestAFilesHealthCheckIsCompletedByTheImages(t *testing.T) {
	image := HealthCheck{Test: []string{"CMD-SHELL", "a | b"}, Interval: time.Hour, Retries: 9}
	check := HealthCheck{Retries: 2}.Over(image)
	got := []any{check.Command([]string{"bash", "-c"}), check.Interval, check.Timeout, check.Retries, HealthCheck{Test: []string{"NONE"}}.Over(image).Command(nil)}
	if diff := cmp.Diff([]any{[]string{"bash", "-c", "a | b"}, time.Hour, defaultTimeout, 2, []string(nil)}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheLongestStartFollowsTheChainOfDependencies(t *testing.T) {
	project := projectOf(t,
		"db: {image: i, healthcheck: {test: x}}",
		"cache: {image: i, healthcheck: {test: x, interval: 1s}}",
		"api: {image: i, depends_on: [db, cache], healthcheck: {test: x, interval: 5s, retries: 2, start_period: 1m}}")
	if got := project.LongestStart(); got != 160*time.Second {
		t.Errorf("got %s", got)
	}
}
