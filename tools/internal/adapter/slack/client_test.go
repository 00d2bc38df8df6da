package slack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func angled(id string) string { return "<" + id + ">&amp;" }

func TestMarkupBecomesReadable(t *testing.T) {
	for text, want := range map[string]string{
		"<@U1> <@W2|old>":                                                    "@<U1>&amp; @old",
		"<#C1|general> <#C2|> <#C3>":                                         "#general #C2 #C3",
		"<!here> <!channel|@channel>":                                        "@here @channel",
		"<!subteam^S1|@perf> <!subteam^S2>":                                  "@perf @S2",
		"<!date^1392734382^{date}|18 February>":                              "18 February",
		"<https://a.test/?x=1&amp;y=2|a|b>":                                  "a|b (https://a.test/?x=1&y=2)",
		"<https://a.test> <http://b.test|b.test> <mailto:x@a.test|x@a.test>": "https://a.test http://b.test x@a.test",
		"&lt;@U1&gt; &amp;lt; &quot; a < b":                                  "<@U1> &lt; &quot; a < b",
	} {
		if got := readable(text, angled); got != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}

func FuzzWhatAPersonTypedComesBack(f *testing.F) {
	f.Add("<@U1> &amp; <|> <!> <#>")
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	f.Fuzz(func(t *testing.T, typed string) {
		readable(typed, angled) // an app can send any markup
		if got := readable(escape.Replace(typed), angled); got != typed {
			t.Errorf("%q came back as %q", typed, got)
		}
	})
}

func TestRepliesThatSlackNeverSendsAreRefused(t *testing.T) {
	testenv.Slow(t, "reads replies of the largest size")
	for _, c := range []struct{ reply, want string }{
		{`<html>`, "not from Slack's API"},
		{`{}`, "not from Slack's API"},
		{`{"ok":true,"messages":[{"ts":"1 -->"}]}`, "not from Slack's API"},
		{`{"ok":false,"error":"no the-token"}`, "no [masked]"},
		{`{"ok":true,"response_metadata":{"next_cursor":"again"}}`, "limit of 2000 pages"},
		{`{"latest":"` + strings.Repeat("x", maxReplyBytes), "limit of 64 MiB"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/auth.test" {
				fmt.Fprint(w, `{"ok":true,"url":"https://chat.example.com/"}`)
			} else {
				fmt.Fprint(w, c.reply)
			}
		}))
		client, err := Connect(t.Context(), server.URL, "the-token")
		if err == nil {
			_, err = client.History(t.Context(), "C1", time.Now())
		}
		if server.Close(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %q", c.reply, err, c.want)
		}
	}
}
