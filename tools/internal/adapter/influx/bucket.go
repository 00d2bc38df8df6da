package influx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/influxdata/influxdb-client-go/v2/domain"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// EnsureBucket creates a bucket that keeps points for the retention period, or
// for ever if that is 0. A bucket that exists is left as it is, since a shorter
// period would delete its data.
func (c *Client) EnsureBucket(ctx context.Context, bucket string, retention time.Duration) (created bool, err error) {
	if retention != 0 && retention < time.Hour {
		return false, cli.BadInputf("a retention period of %s is too short; InfluxDB needs at least 1h", retention)
	}
	version, err := c.version(ctx)
	seconds := int64(retention / time.Second)
	switch {
	case err != nil:
	case strings.HasPrefix(version, "3"):
		created, err = c.ensureDatabase3(ctx, bucket, seconds)
	case strings.HasPrefix(version, "2") || strings.HasPrefix(version, "cloud"):
		created, err = c.ensureBucket2(ctx, bucket, seconds)
	default:
		created, err = c.ensureDatabase1(ctx, bucket, seconds)
	}
	if err != nil {
		return false, fmt.Errorf("create the bucket %q: %w", bucket, err)
	}
	return created, nil
}

// IgnoresRetention reports whether the server is InfluxDB 3.0 or 3.1, whose databases keep points for ever.
func (c *Client) IgnoresRetention(ctx context.Context) bool {
	version, _ := c.version(ctx) // an unknown one is taken to be newer
	return strings.HasPrefix(version, "3.0.") || strings.HasPrefix(version, "3.1.")
}

func (c *Client) version(ctx context.Context) (version string, err error) {
	err = c.call(ctx, http.MethodGet, "/ping", "", "", func(response *http.Response) error {
		var body struct{ Version string }
		_ = json.NewDecoder(response.Body).Decode(&body) // only InfluxDB 3 has one
		version = strings.TrimPrefix(strings.ToLower(body.Version+response.Header.Get("X-Influxdb-Version")), "v")
		return nil
	})
	return version, err
}

var identifierEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func identifier(name string) string { return `"` + identifierEscapes.Replace(name) + `"` }

func (c *Client) ensureDatabase1(ctx context.Context, bucket string, seconds int64) (bool, error) {
	database, policy, _ := strings.Cut(bucket, "/")
	exists, err := c.lists(ctx, "SHOW DATABASES", database)
	create := fmt.Sprintf("CREATE DATABASE %s WITH DURATION %ds", identifier(database), seconds)
	switch {
	case policy != "" && exists:
		exists, err = c.lists(ctx, "SHOW RETENTION POLICIES ON "+identifier(database), policy)
		create = fmt.Sprintf("CREATE RETENTION POLICY %s ON %s DURATION %ds REPLICATION 1", identifier(policy), identifier(database), seconds)
	case policy != "":
		create += " NAME " + identifier(policy)
	}
	if exists || err != nil {
		return false, err
	}
	_, err = c.Query(ctx, "", create)
	return true, err
}

func (c *Client) lists(ctx context.Context, show, name string) (bool, error) {
	series, err := c.Query(ctx, "", show)
	return len(series) > 0 && slices.ContainsFunc(series[0].Rows(), func(row map[string]any) bool { return row["name"] == name }), err
}

func (c *Client) ensureBucket2(ctx context.Context, bucket string, seconds int64) (created bool, err error) {
	if c.org == "" {
		return false, cli.BadInputf("InfluxDB 2 needs an organization; set %s", OrgVariable)
	}
	err = c.retry(ctx, func() error {
		// Asking first serves a token that may use the bucket but not create one.
		found, err := c.api.APIClient().GetBuckets(ctx, &domain.GetBucketsParams{Org: &c.org, Name: &bucket})
		if err != nil && !errors.Is(err, ErrNoBucket) || err == nil && found.Buckets != nil && len(*found.Buckets) > 0 {
			return err
		}
		org, err := c.api.OrganizationsAPI().FindOrganizationByName(ctx, c.org)
		if err != nil {
			return err
		}
		var rules []domain.RetentionRule
		if seconds > 0 {
			rules = append(rules, domain.RetentionRule{Type: new(domain.RetentionRuleTypeExpire), EverySeconds: seconds})
		}
		_, err = c.api.BucketsAPI().CreateBucketWithName(ctx, org, bucket, rules...)
		created = err == nil
		return err
	})
	return created, unlessExists(err)
}

func (c *Client) ensureDatabase3(ctx context.Context, bucket string, seconds int64) (bool, error) {
	request := map[string]string{"db": bucket}
	if seconds > 0 {
		request["retention_period"] = fmt.Sprintf("%ds", seconds)
	}
	body, _ := json.Marshal(request) // strings always encode
	err := c.call(ctx, http.MethodPost, "/api/v3/configure/database", "application/json", string(body), nil)
	return err == nil, unlessExists(err)
}

// unlessExists forgives a bucket that is there already, or that another job has just made.
func unlessExists(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && (failure.Status == http.StatusConflict || strings.Contains(failure.Message, "already exists")) {
		return nil
	}
	return err
}
