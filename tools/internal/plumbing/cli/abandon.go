package cli

import "context"

// UnlessStopped returns what read returns, or the context's cause if that ends
// first. A read of a silent pipe cannot be interrupted, so read is then left
// running, and whatever it writes to must not be used.
func UnlessStopped[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	case err := <-done:
		return value, err
	}
}
