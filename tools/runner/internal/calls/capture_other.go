//go:build !linux

package calls

import (
	"errors"
	"net/netip"
	"time"
)

// capture needs Linux, which a container always is.
type capture struct{ local map[netip.Addr]bool }

func openCapture() (*capture, error)              { return nil, errors.ErrUnsupported }
func (*capture) next() ([]byte, time.Time, error) { return nil, time.Time{}, errors.ErrUnsupported }
func (*capture) close()                           {}
