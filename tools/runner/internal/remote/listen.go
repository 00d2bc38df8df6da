package remote

import (
	"fmt"
	"net"
)

// Listen opens a loopback port on the machine whose connections arrive here.
func (h *Host) Listen() (net.Listener, error) {
	listener, err := h.client.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open a port on %s: %w; its sshd must allow remote TCP forwarding", h, err)
	}
	return listener, nil
}
