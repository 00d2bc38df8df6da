package proxy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAProxyIsPassedOnInBothCasesAndSparesTheEngine(t *testing.T) {
	job := map[string]string{"https_proxy": "ci:s%40cret-word@proxy.test:3128", "NO_PROXY": ".internal", "SSL_CERT_FILE": "/ca.pem", "OTHER": "x"}
	getenv := func(name string) string { return job[name] }
	want := map[string]string{
		"HTTPS_PROXY": job["https_proxy"], "https_proxy": job["https_proxy"],
		"NO_PROXY": ".internal,docker", "no_proxy": ".internal,docker", "SSL_CERT_FILE": "/ca.pem",
	}
	if diff := cmp.Diff(want, Variables(getenv, "docker", "")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"s@cret-word"}, Passwords(getenv)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"HTTPS_PROXY", "NO_PROXY", "https_proxy", "no_proxy"}, BuildArguments(getenv)); diff != "" {
		t.Error(diff)
	}
	job["https_proxy"] = "http://127.0.0.1:3128"
	if got := BuildArguments(getenv); got != nil {
		t.Errorf("a build is led to a proxy on loopback by %v", got)
	}
	if got := Variables(func(string) string { return "" }, "docker"); len(got) > 0 {
		t.Errorf("a job without a proxy passes on %v", got)
	}
}
