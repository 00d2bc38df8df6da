package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// urlTarget is a component that somebody else runs. Nothing is known of its machine.
type urlTarget struct{ Setting }

func (urlTarget) Machine(context.Context) Machine { return Machine{} }
func (urlTarget) Close(context.Context) error     { return nil }

func (t urlTarget) Prepare(_ context.Context, variant artifact.Variant, _ string) (Build, error) {
	variables := t.variablesOf(variant)
	location, err := compose.Expand(t.Plan.Target.URL, variables)
	if err != nil {
		return nil, fmt.Errorf("target.url: %w", err)
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("target.url: %w", err)
	}
	location = strings.TrimSuffix(location, "/")
	// The probe takes the proxy that k6 is given, and not the job's.
	given := httpproxy.Config{
		HTTPProxy:  cmp.Or(variables["HTTP_PROXY"], variables["http_proxy"]),
		HTTPSProxy: cmp.Or(variables["HTTPS_PROXY"], variables["https_proxy"]),
		NoProxy:    cmp.Or(variables["NO_PROXY"], variables["no_proxy"]),
	}
	address := Address{BaseURL: location, DirectURL: location, Host: parsed.Hostname(), via: t.Remote}
	if address.proxy, err = given.ProxyFunc()(parsed); err != nil {
		return nil, fmt.Errorf("the proxy for target.url: %w", err)
	}
	return running{t.Plan.Target.Ready, parsed.Redacted(), address}, nil
}

// running is its own build and its own instance.
type running struct {
	ready   artifact.Ready
	shown   string
	address Address
}

func (r running) Source() string               { return r.shown }
func (r running) Fingerprint() (string, error) { return r.address.BaseURL, nil }
func (r running) Exclusive() string            { return "" }

func (r running) Start(ctx context.Context, _ Options) (Instance, error) {
	ctx, cancel := readyContext(ctx, r.ready)
	defer cancel()
	if err := await(ctx, r.ready, func(ctx context.Context) error { return probe(ctx, r.ready, r.address) }); err != nil {
		return nil, fmt.Errorf("%s is %w", r.shown, err)
	}
	return r, nil
}

func (r running) Address() Address                                 { return r.address }
func (r running) Sample(context.Context) []artifact.ResourceSample { return nil }
func (r running) Check(context.Context) error                      { return nil }
func (r running) Stop(context.Context) error                       { return nil }

func (r running) Exec(context.Context, string, []string, map[string]string, io.Writer, io.Writer) error {
	return errNoServices
}

var errNoServices = errors.New("only a Compose project has services to run a command in")
