package gce

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"golang.org/x/crypto/ssh"
)

// A VM's guest attributes may be read ten times a minute.
const attributesInterval = 6500 * time.Millisecond

// Machine is a VM that has booted.
type Machine struct {
	// ExternalIP is empty for a VM with an internal address only.
	ExternalIP, InternalIP string
	CPUPlatform            string
	// HostKeys came through the API, never over the network that they protect.
	HostKeys []string
}

// AwaitBoot returns when a VM runs and has published a host key.
func (c *Client) AwaitBoot(ctx context.Context, r Resource) (Machine, error) {
	keys := keyWatch{client: c, vm: r}
	var machine Machine
	err := polling.Do(ctx, func() error {
		vm, err := c.running(ctx, r)
		if vm != nil {
			if found := keys.look(ctx); len(found) > 0 {
				nic := vm.GetNetworkInterfaces()[0]
				machine = Machine{InternalIP: nic.GetNetworkIP(), CPUPlatform: vm.GetCpuPlatform(), HostKeys: found}
				for _, access := range nic.GetAccessConfigs() {
					machine.ExternalIP = access.GetNatIP()
				}
				return nil
			}
		}
		return cmp.Or(err, errNotYet)
	})
	if err != nil && ctx.Err() != nil {
		return Machine{}, fmt.Errorf("%s published no host key: %w%s", r, context.Cause(ctx), keys.explain())
	} else if err != nil {
		return Machine{}, fmt.Errorf("wait for %s: %w", r, err)
	}
	return machine, nil
}

// running returns nil for a VM that is still on its way.
func (c *Client) running(ctx context.Context, r Resource) (vm *computepb.Instance, err error) {
	err = repeat(ctx, transient, func(ctx context.Context) (err error) {
		vm, err = c.instances.Get(ctx, &computepb.GetInstanceRequest{Project: c.project, Zone: r.Zone, Instance: r.Name}, once)
		return err
	})
	switch {
	case hasStatus(err, http.StatusNotFound), slices.Contains([]string{"STOPPING", "STOPPED", "TERMINATED", "SUSPENDED"}, vm.GetStatus()):
		return nil, ErrLost
	case vm.GetStatus() == "RUNNING" && len(vm.GetNetworkInterfaces()) > 0:
		return vm, nil
	}
	return nil, err
}

// keyWatch reads the two places where startup.sh publishes the host key. Either
// is enough: a policy can disable guest attributes, and an image's console can be silent.
type keyWatch struct {
	client *Client
	vm     Resource

	console        string
	consoleOffset  int64
	attributesRead time.Time
	// The latest failure of each source.
	consoleErr, attributesErr error
}

func (w *keyWatch) look(ctx context.Context) (keys []string) {
	read := func(source func(context.Context) ([]string, error), failure *error) {
		err := attempt(ctx, func(ctx context.Context) (err error) {
			keys, err = source(ctx)
			return err
		})
		if ctx.Err() == nil {
			*failure = err
		}
	}
	read(w.readConsole, &w.consoleErr)
	if len(keys) == 0 && time.Since(w.attributesRead) >= attributesInterval {
		w.attributesRead = time.Now()
		read(w.readAttributes, &w.attributesErr)
	}
	return keys
}

var consoleKey = regexp.MustCompile(`cperf-host-key (\S+ [A-Za-z0-9+/=]+)`)

func (w *keyWatch) readConsole(ctx context.Context) ([]string, error) {
	request := &computepb.GetSerialPortOutputInstanceRequest{Project: w.client.project, Zone: w.vm.Zone, Instance: w.vm.Name, Start: &w.consoleOffset}
	output, err := w.client.instances.GetSerialPortOutput(ctx, request, once)
	if err != nil {
		return nil, err
	}
	// The end of the last part may be the beginning of the key's line.
	w.console = w.console[max(len(w.console)-1024, 0):] + output.GetContents()
	w.consoleOffset = output.GetNext()
	for _, match := range consoleKey.FindAllStringSubmatch(w.console, -1) {
		if key, ok := publicKey(match[1]); ok {
			return []string{key}, nil
		}
	}
	return nil, nil
}

func (w *keyWatch) readAttributes(ctx context.Context) (keys []string, err error) {
	request := &computepb.GetGuestAttributesInstanceRequest{Project: w.client.project, Zone: w.vm.Zone, Instance: w.vm.Name, QueryPath: new("hostkeys/")}
	attributes, err := w.client.instances.GetGuestAttributes(ctx, request, once)
	for _, item := range attributes.GetQueryValue().GetItems() {
		if key, ok := publicKey(item.GetKey() + " " + item.GetValue()); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (w *keyWatch) explain() (text string) {
	if w.consoleErr != nil {
		text += "; its serial console: " + w.consoleErr.Error()
	}
	// Not found is how an attribute that is not yet written reads.
	if w.attributesErr != nil && !hasStatus(w.attributesErr, http.StatusNotFound) {
		text += "; its guest attributes: " + w.attributesErr.Error()
	}
	return text
}

func publicKey(text string) (string, bool) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return "", false
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), true
}
