package calls

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/gopacket/gopacket/afpacket"
)

// capture is a ring of the packets on every interface of this network namespace.
type capture struct {
	ring  *afpacket.TPacket
	local map[netip.Addr]bool
}

func openCapture() (*capture, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	c := &capture{local: map[netip.Addr]bool{}}
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			c.local[prefix.Addr()] = true
		}
	}
	const blocks, pollTimeout = 32, 20 * time.Millisecond
	c.ring, err = afpacket.NewTPacket(afpacket.OptNumBlocks(blocks), afpacket.OptBlockTimeout(2*pollTimeout), afpacket.OptPollTimeout(pollTimeout))
	return c, err
}

// next returns a frame, which is good until the next call, or nothing after a moment.
func (c *capture) next() ([]byte, time.Time, error) {
	frame, info, err := c.ring.ZeroCopyReadPacketData()
	if errors.Is(err, afpacket.ErrTimeout) {
		return nil, time.Time{}, nil
	}
	return frame, info.Timestamp, err
}

func (c *capture) close() { c.ring.Close() }
