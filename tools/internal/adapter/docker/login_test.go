package docker

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func auth(pair string) string {
	return `{"auth": "` + base64.StdEncoding.EncodeToString([]byte(pair)) + `"}`
}

func TestLoginJoinsTheJobsCredentialsAndTheUsers(t *testing.T) {
	job := variables{
		"CI_REGISTRY": "project.test", "CI_REGISTRY_USER": "ci", "CI_REGISTRY_PASSWORD": "job",
		"CI_DEPENDENCY_PROXY_SERVER": "proxy.test:443", "CI_DEPENDENCY_PROXY_USER": "ci", "CI_DEPENDENCY_PROXY_PASSWORD": "proxy",
		"DOCKER_AUTH_CONFIG": `{"auths": {"other.test": ` + auth("team:other") + `}}`,
	}
	for own, wantProject := range map[string]string{
		"": "ci:job",
		`{"auths": {"project.test": {}}, "credsStore": "desktop"}`: "ci:job",
		`{"auths": {"project.test": ` + auth("me:own") + `}}`:      "me:own",
	} {
		home, dir := writeFiles(t, map[string]string{".docker/config.json": own}), t.TempDir()
		engine := &Engine{Variables: map[string]string{"HOME": home, "DOCKER_TLS_VERIFY": "1"}}
		if err := engine.Login(job.get, dir); err != nil {
			t.Fatal(err)
		}
		var config struct {
			Auths      map[string]struct{ Auth []byte }
			CredsStore string
		}
		data, _ := os.ReadFile(filepath.Join(engine.Variables["DOCKER_CONFIG"], "config.json"))
		if err := json.Unmarshal(data, &config); err != nil || config.CredsStore != "" {
			t.Fatalf("error %v in %s", err, data)
		}
		got := map[string]string{}
		for registry, entry := range config.Auths {
			got[registry] = string(entry.Auth)
		}
		if diff := cmp.Diff(map[string]string{"project.test": wantProject, "proxy.test:443": "ci:proxy", "other.test": "team:other"}, got); diff != "" {
			t.Errorf("beside %q (-want +got):\n%s", own, diff)
		}
		if after, _ := os.ReadFile(filepath.Join(home, ".docker/config.json")); string(after) != own {
			t.Errorf("the user's configuration became %s", after)
		}
		if certs := engine.Variables["DOCKER_CERT_PATH"]; certs != filepath.Join(home, ".docker") {
			t.Errorf("the certificates are now sought in %q", certs)
		}
	}
}

func TestLoginChangesNothingOutsideAJob(t *testing.T) {
	engine := &Engine{Variables: map[string]string{}}
	if err := engine.Login(variables{}.get, t.TempDir()); err != nil || len(engine.Variables) > 0 {
		t.Errorf("error %v and variables %v", err, engine.Variables)
	}
}
