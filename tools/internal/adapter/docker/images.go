package docker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// ImageContent returns a digest of an image's layers and of how it starts, or ""
// if the engine does not have it. Unlike the image's id, it ignores labels and
// the time of the build.
func (e *Engine) ImageContent(ctx context.Context, name string) (string, error) {
	image, err := e.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("look for the image %s: %w", name, plain(err))
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", image.RootFS.Layers)
	if c := image.Config; c != nil {
		fmt.Fprintf(hash, "%q %q %q %q %q", c.Entrypoint, c.Cmd, c.Env, c.User, c.WorkingDir)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// RemoveImage removes an image that cperf built, if it is there. The layers
// beneath it stay, as the next build's cache.
func (e *Engine) RemoveImage(ctx context.Context, name string) error {
	_, err := e.api.ImageRemove(ctx, name, client.ImageRemoveOptions{})
	if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return fmt.Errorf("remove the image %s: %w", name, plain(err))
	}
	return nil
}

var buildStep = regexp.MustCompile(`---> Running in ([0-9a-f]{12})\b`)

// RemoveBuildSteps removes the containers that a build's log names. The builder
// that Compose uses without buildx keeps a failed step's, and gives it no label.
func (e *Engine) RemoveBuildSteps(ctx context.Context, log []byte) error {
	for _, step := range buildStep.FindAllSubmatch(log, -1) {
		id, options := string(step[1]), client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}
		err := retry.Policy{First: removePause, Longest: removePause}.Do(ctx, func() error {
			_, err := e.api.ContainerRemove(ctx, id, options)
			if errdefs.IsConflict(err) {
				return retry.Again(err) // the engine's own removal is under way
			}
			return err
		})
		if err != nil && !errdefs.IsNotFound(err) {
			return fmt.Errorf("remove the build's container %s: %w", id, plain(err))
		}
	}
	return nil
}
