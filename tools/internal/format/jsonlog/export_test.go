package jsonlog_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
)

// describe gives what the steps read of each line.
func describe(text string) ([]string, jsonlog.Counts, error) {
	var lines []string
	var clock jsonlog.Clock
	counts, err := jsonlog.Read(strings.NewReader(text), func(o jsonlog.Object) bool {
		at, _ := clock.Time(o.Get("time"))
		seconds, _ := o.Get("duration_s").Number()
		lines = append(lines, fmt.Sprintf("%s %s %s %v %s %s %s", at.UTC().Format(time.StampMilli), o.Get("class").Text(), o.Get("meta.project").Text(),
			seconds, o.Get("step_s").Member("count"), o.Get("step_s").Member("sum"), o.Get("saved")))
		return true
	})
	return lines, counts, err
}

const (
	source = `{"@timestamp":"2026-03-02T11:00:00Z","type":"rails","json":{"time":"2026-03-02T10:00:00.250Z","class":"A \"b\"","meta":{"project":"team/shop"},` +
		`"duration_s":1234.5,"step_s":{"count":2,"sum":3},"saved":false}}`
	hit = `{"_index":"pubsub-sidekiq-inf-gprd","_id":"x","_source":` + source + `}`

	header = `"@timestamp","json.class","json.meta.project","json.duration_s","json.step_s.count","json.step_s.sum","json.saved","json.other"` + "\n"
	row    = `"Mar 2, 2026 @ 10:00:00.250","A ""b""","team/shop","1,234.5",2,3,false,"-"` + "\n"
)

func reply(total int, hits ...string) string {
	return fmt.Sprintf(`{"took":3,"timed_out":false,"_shards":{"total":9,"failed":0},"hits":{"total":{"value":%d,"relation":"eq"},"max_score":null,"hits":[%s]}}`,
		total, strings.Join(hits, ","))
}

func indented(text string) string {
	out, _ := json.MarshalIndent(json.RawMessage(text), "", "  ")
	return string(out) + "\n"
}

var exports = map[string]string{
	"a hit a line":    strings.Repeat(hit+"\n", 2),
	"a source a line": strings.Repeat(source+"\n", 2),
	"indented hits":   strings.Repeat(indented(hit), 2),
	"a list of hits":  indented("[" + hit + "," + hit + "]"),
	"fields": strings.Repeat(`{"_index":"i","fields":{"json.time":["2026-03-02T10:00:00.250Z"],"json.class.keyword":["A \"b\""],"json.meta.project":["team/shop"],`+
		`"json.duration_s":[1234.5],"json.step_s.count":[2],"json.step_s.sum":[3],"json.saved":[false]}}`+"\n", 2),
	"a reply":             reply(2, hit, hit),
	"an indented reply":   indented(reply(2, hit, hit)),
	"two pages":           reply(2, hit) + "\n" + reply(2, hit),
	"Kibana's inspector":  `{"id":"x","rawResponse":` + reply(2, hit, hit) + `,"isPartial":false,"total":9}`,
	"a gzipped reply":     zipped(reply(2, hit, hit)),
	"CSV":                 header + row + row,
	"CSV from Windows":    "\ufeffsep=,\r\n" + strings.ReplaceAll(header+row+",,,,,,,\n"+header+strings.Replace(row, "false", "FALSE", 1), "\n", "\r\n"),
	"CSV with semicolons": strings.NewReplacer(`",`, `";`, "2,3,false,", "2;3;false;").Replace(header + row + row),
	"CSV of sources":      "Time,_source\n" + strings.Repeat(`x,"`+strings.ReplaceAll(source, `"`, `""`)+"\"\n", 2),
}

func TestEveryFormOfExportGivesTheLogsLines(t *testing.T) {
	t.Parallel()
	const want = `Mar  2 10:00:00.250 A "b" team/shop 1234.5 2 3 false`
	for name, text := range exports {
		got, counts, err := describe(text)
		if warnings := jsonlog.Warnings([]string{"a"}, []jsonlog.Counts{counts}); err != nil || !slices.Equal(got, []string{want, want}) || warnings != nil {
			t.Errorf("%s: %q, %q, %v", name, got, warnings, err)
		}
	}
}

func TestAnExportThatLacksHitsSaysSo(t *testing.T) {
	t.Parallel()
	for want, files := range map[string][]string{
		"":                                   {reply(3, hit, hit), reply(3, hit)},
		"a, b: only 3 of the search's 4":     {reply(4, hit, hit), reply(4, hit)},
		"exactly 10000 hits":                 {reply(10_000, slices.Repeat([]string{`{"_source":{}}`}, 10_000)...)},
		"a shard failed":                     {strings.Replace(reply(1, hit), `"failed":0`, `"failed":1`, 1)},
		"the file is cut off":                {reply(1, hit, hit)[:len(reply(1, hit))+9]},
		"left out, the first at line 3":      {header + row + "1,2\n"},
		"has a decimal comma":                {header + strings.Replace(row, "1,234.5", "0,5", 1)},
		"the search reply is broken after 1": {reply(2, hit, "oops")},
	} {
		var all []jsonlog.Counts
		var got []string
		for _, text := range files {
			_, counts, err := describe(text)
			if all = append(all, counts); err != nil {
				got = append(got, err.Error())
			}
		}
		said := strings.Join(append(got, jsonlog.Warnings([]string{"a", "b"}, all)...), "\n")
		if !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("want %q, got %q", want, said)
		}
	}
}

func FuzzEveryLineOfAnExportIsJSON(f *testing.F) {
	for _, text := range exports {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = jsonlog.Read(strings.NewReader(text), func(o jsonlog.Object) bool {
			for _, field := range o {
				if !json.Valid(field.Value) {
					t.Errorf("%s is %s", field.Key, field.Value)
				}
			}
			return true
		})
	})
}
