package docker

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
)

// Pull fetches an image. The login for its registry, from the job's variables or
// the user's config.json, travels with the request, and the engine does not keep it.
func (e *Engine) Pull(ctx context.Context, image string, getenv func(string) string) error {
	login, err := e.loginFor(image, getenv)
	if err != nil {
		return err
	}
	progress, err := e.api.ImagePull(transferLimits.apply(ctx), image, client.ImagePullOptions{RegistryAuth: login})
	if err == nil {
		defer progress.Close()
		err = progress.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("pull the image %s: %w", image, plain(err))
	}
	return nil
}

func (e *Engine) loginFor(image string, getenv func(string) string) (string, error) {
	logins, err := jobLogins(getenv)
	if err != nil {
		return "", err
	}
	job, _ := json.Marshal(map[string]any{"auths": logins})            // it was read from JSON
	own, _ := os.ReadFile(filepath.Join(e.configDir(), "config.json")) // most have none
	for _, text := range [][]byte{own, job} {
		var config struct {
			Auths map[string]registry.AuthConfig
		}
		_ = json.Unmarshal(text, &config) // without a login, the pull says that it needs one
		for server, login := range config.Auths {
			if pair, err := base64.StdEncoding.DecodeString(login.Auth); err == nil && len(pair) > 0 {
				login.Username, login.Password, _ = strings.Cut(string(pair), ":")
			}
			if login.Password != "" && registryOf(server+"/") == registryOf(image) {
				return authconfig.Encode(registry.AuthConfig{Username: login.Username, Password: login.Password, ServerAddress: server})
			}
		}
	}
	return "", nil
}

// registryOf returns the registry in an image's name, or in a URL.
func registryOf(name string) string {
	host, _, found := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://"), "/")
	if !found || host == "index.docker.io" || host != "localhost" && !strings.ContainsAny(host, ".:") {
		return "docker.io"
	}
	return strings.TrimSuffix(host, ":443")
}
