// Package calls counts and times what a service asks of others, from the packets of
// its own network. It runs in a helper container, and only the shapes of calls leave
// that: no literal, parameter, key, header or body.
package calls

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// Ready is the line that Watch writes once it sees packets.
const Ready = "ready\n"

// Watch counts until its input ends, and then writes an artifact.Calls whose
// services are addresses. A line of input makes it forget what it has counted.
func Watch(in io.Reader, out io.Writer) error {
	listening, err := listeningPorts("/proc/net/tcp", "/proc/net/tcp6")
	if err != nil {
		return err
	}
	source, err := openCapture()
	if err != nil {
		return fmt.Errorf("capture packets: %w", err)
	}
	defer source.close()
	lines := make(chan struct{})
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- struct{}{}
		}
	}()
	fmt.Fprint(out, Ready)

	t, decode := newTracker(source.local, listening), newDecoder()
	for {
		frame, at, err := source.next()
		if err != nil {
			return fmt.Errorf("capture packets: %w", err)
		} else if s, isTCP := decode(frame, at); isTCP {
			t.add(s)
		}
		select {
		case _, more := <-lines:
			if !more {
				return json.NewEncoder(out).Encode(t.finish())
			}
			t.forget()
		default:
		}
	}
}

// segment is what matters of a TCP packet.
type segment struct {
	from, to      netip.AddrPort
	at            time.Time
	seq           uint32
	opens, closes bool
	payload       []byte
}

// newDecoder returns what reads an Ethernet frame. It leaves out loopback, where each packet shows twice.
func newDecoder() func([]byte, time.Time) (segment, bool) {
	var (
		v4      layers.IPv4
		v6      layers.IPv6
		tcp     layers.TCP
		decoded []gopacket.LayerType
	)
	parser := gopacket.NewDecodingLayerParser(layers.LayerTypeEthernet, &layers.Ethernet{}, &v4, &v6, &tcp)
	parser.IgnoreUnsupported = true
	return func(frame []byte, at time.Time) (segment, bool) {
		if parser.DecodeLayers(frame, &decoded) != nil || len(decoded) != 3 || decoded[2] != layers.LayerTypeTCP {
			return segment{}, false
		}
		source, destination := v4.SrcIP, v4.DstIP
		if decoded[1] == layers.LayerTypeIPv6 {
			source, destination = v6.SrcIP, v6.DstIP
		}
		from, _ := netip.AddrFromSlice(source) // decoded, so of the right length
		to, _ := netip.AddrFromSlice(destination)
		return segment{
			from: netip.AddrPortFrom(from, uint16(tcp.SrcPort)), to: netip.AddrPortFrom(to, uint16(tcp.DstPort)),
			at: at, seq: tcp.Seq, opens: tcp.SYN && !tcp.ACK, closes: tcp.FIN || tcp.RST, payload: tcp.Payload,
		}, from != to && !from.IsLoopback()
	}
}

// listeningPorts reads the kernel's tables of sockets. One of them may be absent, as without IPv6.
func listeningPorts(tables ...string) (map[uint16]bool, error) {
	const listen = "0A"
	ports := map[uint16]bool{}
	for i, table := range tables {
		text, err := os.ReadFile(table)
		if err != nil && i == 0 {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listen {
				_, digits, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(digits, 16, 16) // the kernel wrote it
				ports[uint16(port)] = true
			}
		}
	}
	return ports, nil
}
