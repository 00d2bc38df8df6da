package gcetest

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func (s *Server) insertVM(r request) (proto.Message, *apiError) {
	vm := new(computepb.Instance)
	if err := protojson.Unmarshal(r.body, vm); err != nil {
		return nil, invalid("resource", err)
	}
	if refusal := checkVM(r.Zone, vm); refusal != nil {
		return nil, refusal
	}
	added := &resource{vm: vm}
	op, refusal := s.insert(r, added)
	if refusal != nil {
		return nil, refusal
	}
	s.inserted++
	ip := fmt.Sprintf("127.0.%d.%d", 1+s.inserted/200, 1+s.inserted%200)
	nic := vm.NetworkInterfaces[0]
	nic.NetworkIP = &ip
	for _, access := range nic.AccessConfigs {
		access.NatIP = &ip
	}
	vm.Status, vm.CpuPlatform = new("PROVISIONING"), new(cmp.Or(vm.GetMinCpuPlatform(), "Intel Cascade Lake"))
	_, key, _ := strings.Cut(metadata(vm, "ssh-keys"), ":")
	s.after(s.options.BootDelay, func() { s.boot(added, key, net.JoinHostPort(ip, s.SSHPort)) })
	return op, nil
}

func (s *Server) boot(r *resource, authorizedKey, address string) {
	machine := Machine{HostKey: randomHostKey()}
	if s.options.Boot != nil {
		machine = s.options.Boot(authorizedKey, address)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.machine, r.booted = machine, true
	if s.resources[keyOf(r.zone, r.name)] != r {
		r.stop()
	}
}

func randomHostKey() string {
	public, _, _ := ed25519.GenerateKey(nil)
	key, _ := ssh.NewPublicKey(public)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func metadata(vm *computepb.Instance, key string) string {
	for _, item := range vm.GetMetadata().GetItems() {
		if item.GetKey() == key {
			return item.GetValue()
		}
	}
	return ""
}

func (s *Server) getVM(r request) (proto.Message, *apiError) {
	found, refusal := s.lookUp(r)
	if refusal != nil {
		return nil, refusal
	}
	return found.vm, nil
}

// published stands for the startup script: like Container-Optimized OS at its
// worst, the fake's image tells its host key only where the script does.
func (r *resource) published(where string) bool {
	return r.booted && strings.Contains(metadata(r.vm, "startup-script"), where)
}

func (s *Server) readConsole(r request) (proto.Message, *apiError) {
	found, refusal := s.lookUp(r)
	if refusal != nil {
		return nil, refusal
	}
	console := "Booting from Hard Disk 0...\r\n"
	if found.published("cperf-host-key") && !s.options.SilentConsole {
		console += "[    9.1] google_metadata_script_runner[700]: startup-script: cperf-host-key " + found.machine.HostKey + "\r\n"
	}
	start, _ := strconv.Atoi(r.query.Get("start"))
	return &computepb.SerialPortOutput{Contents: new(console[min(max(start, 0), len(console)):]), Next: new(int64(len(console)))}, nil
}

func (s *Server) readAttributes(r request) (proto.Message, *apiError) {
	found, refusal := s.lookUp(r)
	if refusal != nil {
		return nil, refusal
	}
	found.attributesReads = slices.DeleteFunc(append(found.attributesReads, time.Now()), func(at time.Time) bool { return time.Since(at) > time.Minute })
	switch {
	case s.options.NoGuestAttributes || !strings.EqualFold(metadata(found.vm, "enable-guest-attributes"), "true"):
		return nil, &apiError{http.StatusForbidden, "forbidden", "Guest attributes are disabled."}
	case len(found.attributesReads) > 10:
		return nil, &apiError{http.StatusForbidden, "rateLimitExceeded", "Too many requests for guest attributes."}
	case r.query.Get("queryPath") != "hostkeys/" || !found.published("guest-attributes/hostkeys/"):
		return nil, notFound(r.query.Get("queryPath"))
	}
	algorithm, value, _ := strings.Cut(found.machine.HostKey, " ")
	entry := &computepb.GuestAttributesEntry{Namespace: new("hostkeys"), Key: &algorithm, Value: &value}
	return &computepb.GuestAttributes{QueryValue: &computepb.GuestAttributesValue{Items: []*computepb.GuestAttributesEntry{entry}}}, nil
}

func (s *Server) insertRule(r request) (proto.Message, *apiError) {
	rule := new(computepb.Firewall)
	if err := protojson.Unmarshal(r.body, rule); err != nil {
		return nil, invalid("resource", err)
	}
	if refusal := checkRule(rule); refusal != nil {
		return nil, refusal
	}
	return s.insert(r, &resource{rule: rule})
}
