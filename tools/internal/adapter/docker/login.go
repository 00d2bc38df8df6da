package docker

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// Login lets Compose pull from the project's registry, its dependency proxy and
// those in DOCKER_AUTH_CONFIG, when run as a GitLab job. The credentials go into
// a copy of the user's configuration in dir, which the caller removes, so that
// they neither outlast the job nor enter Compose's environment.
func (e *Engine) Login(getenv func(string) string, dir string) error {
	logins, err := jobLogins(getenv)
	if err != nil || len(logins) == 0 {
		return err
	}
	config := map[string]any{}
	if data, err := os.ReadFile(filepath.Join(e.configDir(), "config.json")); err == nil && len(bytes.TrimSpace(data)) > 0 {
		if err := json.Unmarshal(data, &config); err != nil {
			return fmt.Errorf("read the Docker configuration in %s: %w", e.configDir(), err)
		}
	}
	known, _ := config["auths"].(map[string]any)
	for registry, entry := range known {
		// An empty entry only points to the credential store.
		if fields, _ := entry.(map[string]any); len(fields) > 0 {
			logins[registry] = entry
		}
	}
	config["auths"] = logins
	// A credential store would be asked instead of these entries.
	delete(config, "credsStore")
	delete(config, "currentContext")
	plugins, _ := config["cliPluginsExtraDirs"].([]any)
	config["cliPluginsExtraDirs"] = append(plugins, filepath.Join(e.configDir(), "cli-plugins"))

	data, err := json.Marshal(config)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "config.json"), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("log in to the registry: %w", err)
	}
	if e.Variables["DOCKER_TLS_VERIFY"] != "" {
		e.Variables["DOCKER_CERT_PATH"] = cmp.Or(e.Variables["DOCKER_CERT_PATH"], e.configDir())
	}
	e.Variables["DOCKER_CONFIG"] = dir
	return nil
}

func jobLogins(getenv func(string) string) (map[string]any, error) {
	logins := map[string]any{}
	add := func(registry, user, password string) {
		if registry != "" && password != "" {
			logins[registry] = map[string]string{"auth": base64.StdEncoding.EncodeToString([]byte(user + ":" + password))}
		}
	}
	add(getenv("CI_DEPENDENCY_PROXY_SERVER"), getenv("CI_DEPENDENCY_PROXY_USER"), getenv("CI_DEPENDENCY_PROXY_PASSWORD"))
	add(getenv("CI_REGISTRY"), getenv("CI_REGISTRY_USER"), getenv("CI_REGISTRY_PASSWORD"))
	if text := getenv("DOCKER_AUTH_CONFIG"); text != "" {
		var config struct{ Auths map[string]any }
		if err := json.Unmarshal([]byte(text), &config); err != nil {
			return nil, fmt.Errorf("read DOCKER_AUTH_CONFIG: %w", err)
		}
		maps.Copy(logins, config.Auths)
	}
	return logins, nil
}

func (e *Engine) configDir() string {
	return cmp.Or(e.Variables["DOCKER_CONFIG"], filepath.Join(e.Variables["HOME"], ".docker"))
}
