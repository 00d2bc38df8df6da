package influx

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// Series is one table of a query's answer.
type Series struct {
	Name string
	// Tags holds the tags that the query grouped by.
	Tags    map[string]string
	Columns []string
	// Values holds the rows. A cell is nil, a string, a bool or a json.Number; the
	// column "time" counts nanoseconds since 1970.
	Values [][]any
}

// Rows returns the rows by column name, without their empty cells.
func (s Series) Rows() []map[string]any {
	rows := make([]map[string]any, len(s.Values))
	for i, values := range s.Values {
		rows[i] = map[string]any{}
		for j, value := range values[:min(len(values), len(s.Columns))] {
			if value != nil {
				rows[i][s.Columns[j]] = value
			}
		}
	}
	return rows
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// TagLiteral spells the value of a tag for a query. InfluxDB 3.0 to 3.6 ignore bound parameters.
func TagLiteral(text string) string { return "'" + literalEscapes.Replace(TagValue(text)) + "'" }

// Query runs InfluxQL, which may also delete, and returns the series of all its
// statements: none if nothing matched.
func (c *Client) Query(ctx context.Context, bucket, query string) ([]Series, error) {
	database, policy, _ := strings.Cut(bucket, "/")
	form := url.Values{"q": {query}, "epoch": {"ns"}, "db": {database}}
	if policy != "" {
		form.Set("rp", policy)
	}
	var series []Series
	read := func(response *http.Response) (err error) {
		series, err = c.readSeries(response.Body)
		return err
	}
	// Every version takes a read by GET, and 1.8 takes anything else only by POST.
	if verb, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(query)), " "); verb == "SELECT" || verb == "SHOW" {
		err := c.call(ctx, http.MethodGet, "/query?"+form.Encode(), "", "", read)
		return series, err
	}
	err := c.call(ctx, http.MethodPost, "/query", "application/x-www-form-urlencoded", form.Encode(), read)
	return series, err
}

const maxReplyBytes = 256 << 20

// readSeries finds the errors that arrive with status 200.
func (c *Client) readSeries(body io.Reader) ([]Series, error) {
	var reply struct {
		Error   string
		Results []struct {
			Error  string
			Series []struct {
				Series
				Partial bool
			}
		}
	}
	failure := &Error{URL: c.url, Status: http.StatusOK}
	decoder := json.NewDecoder(body)
	decoder.UseNumber()
	if err := decoder.Decode(&reply); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, &Error{URL: c.url, Message: "its answer was cut off"}
	} else if errors.Is(err, bounded.Error(maxReplyBytes)) {
		reply.Error = "a reply " + err.Error() + "; keep fewer runs in the bucket"
	} else if err != nil || reply.Error == "" && reply.Results == nil {
		reply.Error = "something that is no answer to a query; check the URL"
	}
	failure.Message = reply.Error
	var series []Series
	for _, result := range reply.Results {
		failure.Message += result.Error
		for _, s := range result.Series {
			if s.Partial {
				failure.Message = "only a part of the rows; raise its max-row-limit"
			}
			series = append(series, s.Series)
		}
	}
	if failure.Message != "" {
		return nil, failure
	}
	return series, nil
}
