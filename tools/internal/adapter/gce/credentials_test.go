package gce

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"gitlab.com/cperf/cperf/tools/entry"
)

const provider = "projects/1/locations/global/workloadIdentityPools/ci/providers/gitlab"

// google answers for Google's hosts within this process, so that nothing is dialled.
type google struct {
	t *testing.T
	// token is what Compute Engine was last shown.
	token string
}

func newGoogle(t *testing.T) *google {
	tripwire := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a library asked for %s%s by itself", r.Host, r.URL.Path)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(tripwire.Close)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GCE_METADATA_HOST", tripwire.Listener.Addr().String())
	t.Setenv("HTTPS_PROXY", tripwire.URL)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeFile(t, serviceAccountKey(t)))
	return &google{t: t}
}

func (g *google) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	grant := func(token string) {
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, token)
	}
	switch r.URL.Hostname() {
	case "sts.googleapis.com":
		if r.ParseForm() == nil && r.Form.Get("subject_token") == "job-token" && r.Form.Get("audience") == "//iam.googleapis.com/"+provider {
			grant("federated")
		} else {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		}
	case "iamcredentials.googleapis.com":
		if r.Header.Get("Authorization") == "Bearer federated" && strings.HasSuffix(r.URL.Path, "/ci@p.iam.gserviceaccount.com:generateAccessToken") {
			fmt.Fprintf(w, `{"accessToken":"impersonated","expireTime":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	case "oauth2.googleapis.com":
		grant("keyed")
	case "compute.googleapis.com", "private.example", "127.0.0.1":
		g.token = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		fmt.Fprint(w, "{}")
	case "redirecting.example":
		http.Redirect(w, r, "https://elsewhere.example/", http.StatusTemporaryRedirect)
	default:
		g.t.Errorf("unexpected request to %s", r.URL)
		w.WriteHeader(http.StatusForbidden)
	}
	return w.Result(), nil
}

func (g *google) list(config Config) error {
	config.Project, g.token = "p", "no call"
	client, err := connect(g.t.Context(), config, g)
	if err == nil {
		_, err = client.List(g.t.Context())
	}
	return err
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "credentials.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func serviceAccountKey(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.MarshalIndent(map[string]string{
		"type": "service_account", "client_email": "ci@p.iam.gserviceaccount.com",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}, "", " ")
	return string(text)
}

func externalAccount(source string) string {
	return `{"type":"external_account","audience":"//iam.googleapis.com/` + provider + `","token_url":"https://sts.googleapis.com/v1/token",
		"subject_token_type":"urn:ietf:params:oauth:token-type:jwt","credential_source":` + source + `}`
}

func TestEachWayToSignInYieldsItsToken(t *testing.T) {
	g := newGoogle(t)
	key := serviceAccountKey(t)
	fromWindows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(key, "\n", "\r\n"))
	federated := Credentials{Provider: provider, IDToken: "job-token"}
	for name, c := range map[string]struct {
		config Config
		want   string
	}{
		"federation":       {Config{Credentials: federated}, "federated"},
		"provider as aud":  {Config{Credentials: Credentials{Provider: "https://iam.googleapis.com/" + provider, IDToken: "job-token\n", Ambient: true}}, "federated"},
		"impersonation":    {Config{Credentials: Credentials{Provider: provider, IDToken: "job-token", ServiceAccount: "ci@p.iam.gserviceaccount.com"}}, "impersonated"},
		"external account": {Config{Credentials: Credentials{File: writeFile(t, externalAccount(fmt.Sprintf(`{"file":%q}`, writeFile(t, "job-token"))))}}, "federated"},
		"key":              {Config{Credentials: Credentials{File: writeFile(t, key)}}, "keyed"},
		"key in UTF-16":    {Config{Credentials: Credentials{File: writeFile(t, fromWindows)}}, "keyed"},
		"ambient":          {Config{Credentials: Credentials{Ambient: true}}, "keyed"},
		"private endpoint": {Config{Endpoint: "https://private.example/compute/v1/", Credentials: federated}, "federated"},
		"loopback":         {Config{Endpoint: "http://127.0.0.1:1", Credentials: Credentials{File: "unread.json", Ambient: true}}, ""},
	} {
		if err := g.list(c.config); err != nil || g.token != c.want {
			t.Errorf("%s: Compute Engine saw %q, want %q; error: %v", name, g.token, c.want, err)
		}
	}
}

func TestBadCredentialsAreExplainedAndNeverPrinted(t *testing.T) {
	g := newGoogle(t)
	file := func(content string) Config { return Config{Credentials: Credentials{File: writeFile(t, content)}} }
	for want, c := range map[string]struct {
		config Config
		code   int
	}{
		// The machine has credentials of its own, but nobody asked for them.
		"no credentials":               {Config{}, 2},
		"unencrypted":                  {Config{Endpoint: "http://private.example", Credentials: Credentials{Ambient: true}}, 2},
		"not a URL":                    {Config{Endpoint: "localhost:80"}, 2},
		"id_tokens":                    {Config{Credentials: Credentials{Provider: provider}}, 2},
		"the project's number":         {Config{Credentials: Credentials{Provider: "gitlab", IDToken: "secret"}}, 2},
		"--workload-identity-provider": {Config{Credentials: Credentials{ServiceAccount: "a@b", Ambient: true}}, 2},
		"the type File":                {Config{Credentials: Credentials{File: `{"private_key":"secret"}`}}, 2},
		"not a JSON":                   {file("secret"), 2},
		`type "authorized_user"`:       {file(`{"type":"authorized_user"}`), 2},
		`has "executable"`:             {file(externalAccount(`{"executable":{"command":"/bin/true"}}`)), 2},
		"invalid_grant":                {Config{Credentials: Credentials{Provider: provider, IDToken: "secret"}}, 3},
		"Temporary Redirect":           {Config{Endpoint: "https://redirecting.example", Credentials: Credentials{Ambient: true}}, 3},
	} {
		err := g.list(c.config)
		if text := fmt.Sprint(err); entry.ExitCode(err) != c.code || !strings.Contains(text, want) || strings.Contains(text, "secret") || g.token != "no call" {
			t.Errorf("got exit %d and %q, want %d and %q; Compute Engine saw %q", entry.ExitCode(err), text, c.code, want, g.token)
		}
	}
}
