package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestDo(t *testing.T) {
	busy, refused, stopped := errors.New("busy"), errors.New("refused"), errors.New("stopped")
	policy := Policy{First: time.Second, Longest: time.Minute, Tries: 4}
	for name, c := range map[string]struct {
		policy      Policy
		replies     []error
		want        error
		tries       int
		least, most time.Duration
	}{
		"a fault that ends":       {policy, []error{Again(busy), Again(busy), nil}, nil, 3, 2700 * time.Millisecond, 3300 * time.Millisecond},
		"a refusal":               {policy, []error{refused}, refused, 1, 0, 0},
		"too many tries":          {policy, []error{After(0, busy)}, busy, 4, 0, 0},
		"a wait that is asked":    {policy, []error{After(7*time.Second, busy), nil}, nil, 2, 7 * time.Second, 7 * time.Second},
		"a wait that is too long": {policy, []error{After(time.Hour, busy), nil}, nil, 2, time.Minute, time.Minute},
		"out of time":             {Policy{Longest: time.Minute, Within: 25 * time.Second}, []error{After(10*time.Second, busy)}, busy, 3, 20 * time.Second, 20 * time.Second},
		"a context that ends":     {policy, []error{After(time.Minute, busy)}, stopped, 2, 90 * time.Second, 90 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), 90*time.Second, stopped)
				defer cancel()
				began, tries := time.Now(), 0
				err := c.policy.Do(ctx, func() error {
					tries++
					return c.replies[min(tries, len(c.replies))-1]
				})
				if took := time.Since(began); !errors.Is(err, c.want) || tries != c.tries || took < c.least || took > c.most {
					t.Errorf("got %v after %d tries and %s", err, tries, took)
				}
			})
		})
	}
}
