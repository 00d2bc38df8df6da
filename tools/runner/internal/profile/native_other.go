//go:build !linux

package profile

import (
	"context"
	"errors"
)

func recordNative(context.Context, Request, int) ([]stack, error) { return nil, errors.ErrUnsupported }
