package k6

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
)

// DefaultImage is the official image of the version that cperf is tested with.
const DefaultImage = "grafana/k6:1.2.3"

const (
	pullTimeout    = 10 * time.Minute
	cleanupTimeout = time.Minute
)

// LoadHost is an engine that runs k6.
type LoadHost struct {
	// Name is a phrase for messages, such as "the load host 10.0.0.3".
	Name   string
	Engine *docker.Engine
	// Listen opens a loopback port there that leads here. It is set for a machine behind SSH.
	Listen func() (net.Listener, error)

	cores       int
	canPin      bool
	clockOffset time.Duration
}

// Containers is the generator that runs k6 in a container on each of its hosts.
type Containers struct {
	// Packer gathers a script and its files, on this machine.
	Packer Binary
	Image  string
	Hosts  []*LoadHost

	owner string
}

// Prepare gets each host ready. It pulls the image only where it is absent, and
// calls pulling before it does. The caller must call Close.
func (c *Containers) Prepare(ctx context.Context, getenv func(string) string, pulling func(*LoadHost)) error {
	c.owner = "cperf-" + strings.ToLower(rand.Text()[:10]) + "-k6"
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, host := range c.Hosts {
		group.Go(func() error {
			content, err := host.Engine.ImageContent(ctx, c.Image)
			if err == nil && content == "" {
				pulling(host)
				if err = host.Engine.Pull(ctx, c.Image, getenv); err != nil {
					err = fmt.Errorf("%w; name an image that it can get with --k6-image", err)
				}
			}
			if err == nil {
				err = host.survey(ctx)
			}
			if err != nil {
				return fmt.Errorf("prepare %s: %w", host.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (h *LoadHost) survey(ctx context.Context) error {
	hardware, canPin, err := h.Engine.Machine(ctx)
	if err != nil {
		return err
	}
	h.cores, h.canPin = hardware.Cores, canPin
	h.clockOffset, err = h.Engine.ClockOffset(ctx)
	return err
}

// listen opens a port that k6 reaches from the host's network.
func (h *LoadHost) listen() (net.Listener, error) {
	if h.Listen != nil {
		return h.Listen()
	}
	// Dialing UDP sends nothing. It tells which of this machine's addresses faces the engine.
	probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(h.Engine.Address, 1)))
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	return net.ListenTCP("tcp", &net.TCPAddr{IP: probe.LocalAddr().(*net.UDPAddr).IP})
}

// Close removes any container that is left, even if the context is cancelled.
func (c *Containers) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	var errs []error
	for _, host := range c.Hosts {
		errs = append(errs, host.Engine.Remove(ctx, c.owner), host.Engine.Close())
	}
	return errors.Join(errs...)
}

// Width is the number of hosts.
func (c *Containers) Width() int { return len(c.Hosts) }

// ClockOffset is that of a host.
func (c *Containers) ClockOffset(index int) time.Duration { return c.Hosts[index].clockOffset }
