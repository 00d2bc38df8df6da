package slack

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

func post(t *testing.T, address string) error {
	t.Helper()
	hook, err := NewWebhook(address)
	if err == nil {
		err = hook.Post(t.Context(), "news")
	}
	if err != nil && strings.Contains(err.Error(), slacktest.WebhookKey) {
		t.Errorf("the error repeats the webhook: %v", err)
	}
	return err
}

func TestOnlyARateLimitIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		refusals []int
		want     string
	}{
		{nil, ""},
		{[]int{429, 429}, ""},
		{[]int{429, 429, 429, 429}, "rate limit"},
		{[]int{500}, "answered 500"},
		{[]int{410}, "not archived"},
		{[]int{307}, "answered 307"},
	} {
		channel := slacktest.NewWebhook(t)
		channel.Refuse(c.refusals...)
		err := post(t, channel.URL+"\n")
		posted := slices.Equal(channel.Messages(), []string{"news"})
		if posted != (c.want == "") || posted != (err == nil) || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("after %v: messages %q and error %v, want %q", c.refusals, channel.Messages(), err, c.want)
		}
	}
}

func TestTheAddressStaysSecret(t *testing.T) {
	mute := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer mute.Close()
	for _, prefix := range []string{"", "https:///", mute.URL + "/%zz", mute.URL + "/"} {
		if post(t, prefix+slacktest.WebhookKey) == nil {
			t.Errorf("no error for an address that begins with %q", prefix)
		}
	}
	if !secret.Reserved(WebhookVariable) {
		t.Error("a test could ask for the webhook")
	}
}
