package store

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Variable lists the stores to use when no flag does.
const Variable = "CPERF_STORE"

const (
	influxURLVariable = "CPERF_INFLUX_URL"
	addressRemedy     = "give a folder, gitlab, gitlab:PROJECT, https://HOST/api/v4/projects/ID, influxdb or https://HOST?bucket=NAME"
)

// Addresses returns the given stores, or else those of Variable. "none" is none.
func Addresses(given []string, getenv func(string) string) []string {
	if len(given) == 0 {
		for address := range strings.FieldsFuncSeq(getenv(Variable), func(r rune) bool { return r == ',' || r == '\n' }) {
			given = append(given, strings.TrimSpace(address))
		}
	}
	return slices.DeleteFunc(slices.Clone(given), func(address string) bool { return address == "" || address == "none" })
}

var projectURL = regexp.MustCompile(`^(.*/api/v4)/projects/([^/]+)(?:/packages(?:/generic)?)?/?$`)

// Open returns a store without contacting it. Tokens come from the environment
// alone, and go only to the host that they were set for. Errors are bad input.
func Open(address string, getenv func(string) string) (*Store, error) {
	kind, rest, _ := strings.Cut(address, ":")
	switch {
	case strings.Contains(address, "://"):
		return openURL(address, getenv)
	case kind == "gitlab":
		// In a fork's pipeline, the history is that of the project that would be merged into.
		return openRegistry(getenv("CI_API_V4_URL"), cmp.Or(rest, getenv("CI_MERGE_REQUEST_PROJECT_ID"), getenv("CI_PROJECT_ID")), getenv)
	case kind == "influxdb" && getenv(influxURLVariable) == "":
		return nil, cli.BadInputf("the store influxdb needs %s; set it, or give https://HOST?bucket=NAME", influxURLVariable)
	case kind == "influxdb":
		return openInflux(influx.Config{URL: getenv(influxURLVariable)}, cmp.Or(rest, getenv("CPERF_INFLUX_BUCKET"), "cperf"), getenv)
	}
	return &Store{label: address, backend: folder(address)}, nil
}

// openURL does not repeat a bad address, which may hold a password.
func openURL(address string, getenv func(string) string) (*Store, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return nil, cli.BadInputf("a store's URL is not an http or https address; %s", addressRemedy)
	}
	origin, query := parsed.Scheme+"://"+parsed.Host, parsed.Query()
	bucket, org := query.Get("bucket"), query.Get("org")
	query.Del("bucket")
	query.Del("org")
	switch api := projectURL.FindStringSubmatch(parsed.EscapedPath()); {
	case parsed.User != nil, len(query) > 0:
		return nil, cli.BadInputf("the URL of the store at %s holds credentials or an unknown parameter; only bucket and org are read, and tokens go in %s or %s",
			origin, gitlab.TokenVariable, influx.TokenVariable)
	case api != nil:
		project, _ := url.PathUnescape(api[2]) // an escaped path is valid
		return openRegistry(origin+api[1], project, getenv)
	case bucket != "":
		return openInflux(influx.Config{URL: origin + parsed.EscapedPath(), Org: org}, bucket, getenv)
	}
	return nil, cli.BadInputf("the store at %s names neither a project nor a bucket; %s", origin, addressRemedy)
}

func openRegistry(apiURL, project string, getenv func(string) string) (*Store, error) {
	config := gitlab.BotConfig(apiURL, getenv)
	switch own := getenv("CI_API_V4_URL"); {
	case apiURL == "" || project == "":
		return nil, cli.BadInputf("outside a GitLab job, give the registry as https://HOST/api/v4/projects/ID")
	case own != "" && !sameOrigin(own, apiURL):
		return nil, cli.BadInputf("the store at %s is not on the GitLab of CI_API_V4_URL, and its tokens go to no other; use gitlab:PROJECT", apiURL)
	case own != "" && getenv("CI_JOB_TOKEN") != "":
		config.Token, config.JobToken = getenv("CI_JOB_TOKEN"), true
	case config.Token == "":
		return nil, cli.BadInputf("no token for the registry at %s; set %s, or in a job CI_API_V4_URL and CI_JOB_TOKEN", apiURL, gitlab.TokenVariable)
	}
	client, err := gitlab.New(config)
	if err != nil {
		return nil, err
	}
	return &Store{label: "gitlab:" + project, backend: &registry{client: client, project: project}}, nil
}

func openInflux(config influx.Config, bucket string, getenv func(string) string) (*Store, error) {
	if own := getenv(influxURLVariable); own != "" && own != config.URL && getenv(influx.TokenVariable) != "" && !sameOrigin(own, config.URL) {
		return nil, cli.BadInputf("the store at %s is not the InfluxDB of %s, and its token goes to no other; use influxdb:BUCKET", config.URL, influxURLVariable)
	}
	client, err := influx.Open(config, getenv)
	if err != nil {
		return nil, err
	}
	return &Store{label: client.URL() + "?bucket=" + bucket, backend: &database{client: client, bucket: bucket}}, nil
}

func sameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}
