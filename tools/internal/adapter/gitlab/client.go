// Package gitlab is cperf's one way to GitLab's REST API, and the only importer
// of go-gitlab. It has no default host. Every request has a deadline, a token
// never follows a redirect to another host, and an error says what to change.
//
// Reads are repeated after a passing fault. Writes are sent once, because a
// write that failed may still have happened: to repeat one, hand [Retry] a
// function that looks at the present state before it writes.
package gitlab

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	api "github.com/xanzy/go-gitlab"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// TokenVariable names the variable that holds the bot's access token.
const TokenVariable = "CPERF_GITLAB_TOKEN"

const (
	defaultTimeout = 30 * time.Second
	maxRedirects   = 5
)

// Config says which GitLab to call, and as whom.
type Config struct {
	// APIURL is the API's address, as in CI_API_V4_URL.
	APIURL string
	// Token is a personal, project or group access token.
	Token string
	// JobToken says that Token is a job's CI_JOB_TOKEN, which reaches only packages and artifacts.
	JobToken bool
	// CAFile names certificates to trust beside the system's, as CI_SERVER_TLS_CA_FILE does.
	CAFile string
	// Timeout bounds one request; 0 means 30 seconds.
	Timeout time.Duration
	// Proxy, if set, takes the place of the environment's proxy settings.
	Proxy func(*http.Request) (*url.URL, error)
}

// BotConfig returns the settings for the bot's token, from the variables of a job or a shell.
func BotConfig(apiURL string, getenv func(string) string) Config {
	return Config{APIURL: apiURL, Token: getenv(TokenVariable), CAFile: getenv("CI_SERVER_TLS_CA_FILE")}
}

// Client calls one GitLab instance. It is safe for concurrent use. A project is
// named by its numeric id or by its full path.
type Client struct {
	api   *api.Client
	http  *http.Client
	token string
}

// New returns a client without contacting GitLab. Its errors are bad input.
func New(config Config) (*Client, error) {
	if err := checkURL(config.APIURL); err != nil {
		return nil, err
	}
	token := strings.TrimSpace(config.Token)
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return nil, cli.BadInputf("%s is not an access token; set it to the token alone, on one line", TokenVariable)
	}
	httpClient, err := newHTTPClient(config)
	if err != nil {
		return nil, err
	}
	newClient := api.NewClient
	if config.JobToken {
		newClient = api.NewJobClient
	}
	client, err := newClient(token,
		api.WithBaseURL(config.APIURL),
		api.WithHTTPClient(httpClient),
		api.WithoutRetries(),
		api.WithCustomLimiter(noLimiter{}),
	)
	if err != nil {
		return nil, cli.BadInputf("GitLab's API URL: %w", err)
	}
	client.UserAgent = "cperf/" + cli.Version()
	return &Client{api: client, http: httpClient, token: token}, nil
}

// checkURL does not repeat a bad address, which may hold a password.
func checkURL(address string) error {
	const remedy = "set CI_API_V4_URL or --api-url to an address such as https://gitlab.example.com/api/v4"
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return cli.BadInputf("no GitLab API URL; %s", remedy)
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		return cli.BadInputf("GitLab's API URL is not an http or https address; %s", remedy)
	case parsed.User != nil, parsed.RawQuery != "", parsed.Fragment != "":
		return cli.BadInputf("GitLab's API URL holds credentials or a query; %s", remedy)
	}
	return nil
}

func newHTTPClient(config Config) (*http.Client, error) {
	client := &http.Client{Timeout: config.Timeout, CheckRedirect: checkRedirect}
	if client.Timeout == 0 {
		client.Timeout = defaultTimeout
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	client.Transport = limitedReplies{transport}
	if config.Proxy != nil {
		transport.Proxy = config.Proxy
	}
	if config.CAFile == "" {
		return client, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if pem, err := bounded.ReadFile(config.CAFile, maxCAFileBytes); err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, cli.Problem{
			File:   config.CAFile,
			Cause:  "no certificate can be read from it",
			Remedy: "point CI_SERVER_TLS_CA_FILE at a PEM file, or unset it",
		}.Err()
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return client, nil
}

var errRedirect = errors.New("redirected in a way that cannot be followed")

// checkRedirect makes up for net/http, which forwards headers that it does not
// know to any host, and turns a redirected write into a read that succeeds.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > maxRedirects || next.Method != first.Method {
		return errRedirect
	}
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		for _, header := range []string{"Private-Token", "Job-Token", "Authorization"} {
			next.Header.Del(header)
		}
	}
	return nil
}

// noLimiter replaces go-gitlab's own, which slows a client down unasked.
type noLimiter struct{}

func (noLimiter) Wait(context.Context) error { return nil }
