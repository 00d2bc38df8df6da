package influx_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx/influxtest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var now = time.Now().Truncate(time.Second)

func open(t *testing.T, url, token string) *influx.Client {
	t.Helper()
	env := map[string]string{influx.TokenVariable: token, influx.OrgVariable: influxtest.Org}
	client, err := influx.Open(influx.Config{URL: url, Pause: time.Millisecond}, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func realServer(t *testing.T) *influx.Client {
	t.Helper()
	client := open(t, testenv.InfluxDB(t), "")
	if _, err := client.EnsureBucket(t.Context(), "b", 48*time.Hour); err != nil {
		t.Fatal(err)
	}
	return client
}

func fake(t *testing.T, options influxtest.Options) (*influxtest.Server, *influx.Client) {
	t.Helper()
	options.Buckets = []string{"b"}
	server := influxtest.Start(t, options)
	return server, open(t, server.URL, influxtest.Token)
}

func points(n int) []influx.Point {
	all := make([]influx.Point, n)
	for i := range all {
		all[i] = influx.Point{Measurement: "m", Fields: map[string]any{"v": float64(i)}, Time: now.Add(time.Duration(i))}
	}
	return all
}

func TestAnyTextIsStoredAsText(t *testing.T) {
	client := realServer(t)
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab\\\\,= \"'\n\r\t#$é\x00")), 1, 8, -1)
	serial := 0
	rapid.Check(t, func(rt *rapid.T) {
		tag, field := text.Draw(rt, "tag"), text.Draw(rt, "field")
		serial++
		at := now.Add(time.Duration(serial))
		point := influx.Point{Measurement: "m, n", Tags: map[string]string{"a": tag, "z": tag}, Fields: map[string]any{"s": field, "t": true}, Time: at}
		if err := client.Write(t.Context(), "b", point, point); err != nil {
			rt.Fatal(err)
		}
		series, err := client.Query(t.Context(), "b", fmt.Sprintf(`SELECT * FROM "m, n" WHERE a = %s AND time = %d`, influx.TagLiteral(tag), at.UnixNano()))
		if err != nil || len(series) != 1 {
			rt.Fatalf("got %v, %v", series, err)
		}
		want := []map[string]any{{
			"time": json.Number(fmt.Sprint(at.UnixNano())), "a": influx.TagValue(tag), "z": influx.TagValue(tag),
			"s": strings.NewReplacer("\n", "␊", "\r", "␍").Replace(field), "t": true,
		}}
		if diff := cmp.Diff(want, series[0].Rows()); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestTagValuesChangeOnlyWhereTheyMust(t *testing.T) {
	for text, want := range map[string]string{`a b,c=d"e`: `a b,c=d"e`, `C:\dir`: `C:\dir`, `dir\`: `dir＼`, "a\nb": "a␊b", "\xff": "\uFFFD"} {
		if got := influx.TagValue(text); got != want {
			t.Errorf("TagValue(%q) = %q, want %q", text, got, want)
		}
	}
	long := strings.Repeat("x", 100_000)
	if a, b := influx.TagValue(long+"a"), influx.TagValue(long+"b"); a == b || len(a) > 1000 {
		t.Errorf("long values became %q and %q", a, b)
	}
}

func TestWhatWasNotMeasuredIsLeftOut(t *testing.T) {
	server, client := fake(t, influxtest.Options{Version: 2})
	at := time.Unix(1, 0)
	err := client.Write(t.Context(), "b",
		influx.Point{Measurement: "m", Fields: map[string]any{"nan": math.NaN(), "inf": math.Inf(1)}, Time: at},
		influx.Point{Measurement: "m", Tags: map[string]string{"empty": ""}, Fields: map[string]any{"absent": (*float64)(nil), "f": new(2.0), "i": 3}, Time: at})
	if diff := cmp.Diff([]string{"m f=2,i=3i 1000000000"}, server.Lines()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestPointsThatAServerWouldMisreadAreRefused(t *testing.T) {
	server, client := fake(t, influxtest.Options{Version: 2})
	one := map[string]any{"v": 1.0}
	for name, point := range map[string]influx.Point{
		"no time":       {Measurement: "m", Fields: one},
		"comment":       {Measurement: "#m", Fields: one, Time: now},
		"reserved":      {Measurement: "m", Tags: map[string]string{"time": "x"}, Fields: one, Time: now},
		"tag and field": {Measurement: "m", Tags: map[string]string{"v": "x"}, Fields: one, Time: now},
		"duration":      {Measurement: "m", Fields: map[string]any{"v": time.Second}, Time: now},
	} {
		if err := client.Write(t.Context(), "b", point); err == nil || server.Requests() > 0 {
			t.Errorf("%s was sent", name)
		}
	}
}

func TestBatchesAreBoundedAndSplitWhenTooLarge(t *testing.T) {
	server, client := fake(t, influxtest.Options{Version: 2})
	if err := client.Write(t.Context(), "b", points(10_001)...); err != nil || server.Requests() != 3 {
		t.Errorf("%d requests, error %v", server.Requests(), err)
	}

	server, client = fake(t, influxtest.Options{Version: 2, MaxBodyBytes: 20_000})
	all := points(6000)
	all[70].Fields["s"] = strings.Repeat("x", 30_000)
	loss, ok := errors.AsType[*influx.LossError](client.Write(t.Context(), "b", all...))
	if !ok || loss.Lost != 1 || len(server.Lines()) != 5999 || server.Requests() > 60 {
		t.Errorf("%d lines stored in %d requests, loss %v", len(server.Lines()), server.Requests(), loss)
	}
}

func TestAPartialWriteIsCountedAndLaterBatchesStillGo(t *testing.T) {
	check := func(t *testing.T, client *influx.Client, all []influx.Point, reason string) {
		w := client.NewWriter(t.Context(), "b")
		for _, p := range all {
			w.Add(p)
		}
		if err := w.Close(); err == nil || !strings.Contains(err.Error(), "did not store 2 of 6000 points") || !strings.Contains(err.Error(), reason) || w.Stored() != 5998 {
			t.Errorf("stored %d, error %v", w.Stored(), err)
		}
	}
	t.Run("1.8", func(t *testing.T) {
		all := points(6000)
		all[1].Time, all[5500].Time = now.AddDate(0, -1, 0), now.AddDate(0, -2, 0)
		check(t, realServer(t), all, "beyond retention policy")
	})
	for version, reason := range map[int]string{2: "field type conflict", 3: "invalid column type"} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			_, client := fake(t, influxtest.Options{Version: version, Drop: func(line string) bool {
				return strings.Contains(line, "v=1 ") || strings.Contains(line, "v=5500 ")
			}})
			check(t, client, points(6000), reason)
		})
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	server, client := fake(t, influxtest.Options{Version: 2})
	server.Fail(503, 429, 500)
	began := time.Now()
	if err := client.Write(t.Context(), "b", points(1)...); err != nil || len(server.Lines()) != 1 || time.Since(began) < time.Second {
		t.Errorf("error %v and %d lines after %s, want one line after the second that Retry-After asked for", err, len(server.Lines()), time.Since(began))
	}
	server.Fail(503, 503, 503, 503)
	if err := client.Write(t.Context(), "b", points(6000)...); !errors.Is(err, influx.ErrUnavailable) || server.Requests() != 8 {
		t.Errorf("error %v after %d requests", err, server.Requests())
	}
	err := open(t, server.URL, "wrong").Write(t.Context(), "b", points(1)...)
	if !errors.Is(err, influx.ErrRefused) || errors.Is(err, influx.ErrNoBucket) || server.Requests() != 9 {
		t.Errorf("error %v after %d requests", err, server.Requests())
	}
}

func TestAMissingBucketIsToldFromOtherFailures(t *testing.T) {
	client := realServer(t)
	_, second := fake(t, influxtest.Options{Version: 2})
	_, read := client.Query(t.Context(), "absent", "SELECT * FROM m")
	for _, err := range []error{read, client.Write(t.Context(), "absent", points(1)...), second.Write(t.Context(), "absent", points(1)...)} {
		if !errors.Is(err, influx.ErrNoBucket) {
			t.Errorf("got %v", err)
		}
	}
	_, wrongPath := open(t, client.URL()+"/elsewhere", "").Query(t.Context(), "b", "SELECT * FROM m")
	_, syntax := client.Query(t.Context(), "b", "SELECT FROM")
	for _, err := range []error{wrongPath, syntax} {
		if err == nil || errors.Is(err, influx.ErrNoBucket) {
			t.Errorf("got %v", err)
		}
	}
}

func TestQueryDeletes(t *testing.T) {
	client := realServer(t)
	err := client.Write(t.Context(), "b", points(3)...)
	_, deleteErr := client.Query(t.Context(), "b", fmt.Sprint("DELETE FROM m WHERE time = ", now.UnixNano()))
	series, readErr := client.Query(t.Context(), "b", "SELECT v FROM m")
	if err := errors.Join(err, deleteErr, readErr); err != nil || len(series) != 1 || len(series[0].Values) != 2 {
		t.Errorf("got %v, %v", series, err)
	}
}

func TestABucketIsCreatedOnceAndKeepsItsRetention(t *testing.T) {
	twice := func(client *influx.Client, bucket string, retention time.Duration) {
		t.Helper()
		first, err := client.EnsureBucket(t.Context(), bucket, retention)
		second, againErr := client.EnsureBucket(t.Context(), bucket, time.Hour)
		if err := errors.Join(err, againErr, client.Write(t.Context(), bucket, points(1)...)); err != nil || !first || second {
			t.Errorf("%s: created %v, then %v, error %v", bucket, first, second, err)
		}
	}
	client := realServer(t)
	for _, retention := range []time.Duration{0, 72 * time.Hour} {
		for _, bucket := range []string{fmt.Sprint(`a "b" `, retention), fmt.Sprint("b/", retention), fmt.Sprint(retention, "/p")} {
			twice(client, bucket, retention)
			series, err := client.Query(t.Context(), bucket, "SHOW RETENTION POLICIES")
			if err != nil || series[0].Rows()[len(series[0].Values)-1]["duration"] != retention.String() {
				t.Errorf("%s: got %v, %v", bucket, series, err)
			}
		}
		for _, version := range []int{2, 3} {
			server, client := fake(t, influxtest.Options{Version: version})
			twice(client, "new", retention)
			if got, _ := server.Retention("new"); got != retention {
				t.Errorf("version %d keeps points for %s, want %s", version, got, retention)
			}
		}
	}
}

func TestCredentialsAreNeverRepeatedOrSentElsewhere(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:1", "http://me:hunter22@127.0.0.1:1", "http://127.0.0.1:1?p=hunter22", "http://me:hunter22%@127.0.0.1:1"} {
		_, err := influx.Open(influx.Config{URL: url}, func(string) string { return "" })
		if entry.ExitCode(err) != entry.ExitBadInput || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%q: %v", url, err)
		}
	}
	elsewhere, _ := fake(t, influxtest.Options{Version: 2})
	for _, handler := range []http.Handler{
		http.RedirectHandler(elsewhere.URL, http.StatusFound),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
		}),
	} {
		server := httptest.NewServer(handler)
		err := open(t, server.URL, "hunter22").Write(t.Context(), "b", points(1)...)
		if server.Close(); err == nil || strings.Contains(err.Error(), "hunter22") || elsewhere.Requests() > 0 {
			t.Errorf("error %v, and %d requests elsewhere", err, elsewhere.Requests())
		}
	}
}
