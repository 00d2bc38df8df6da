package docker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

const (
	removeAttempts = 20
	removePause    = 250 * time.Millisecond
)

// Remove takes away an owner's containers, networks and volumes. It goes by
// label and not through Compose, so it works after Compose has hung or was
// killed half-way, and it repeats until the engine lists nothing more.
func (e *Engine) Remove(ctx context.Context, owner string) error {
	err := retry.Policy{First: removePause, Longest: removePause, Tries: removeAttempts}.Do(ctx, func() error {
		if loss := e.loss(); loss != nil {
			return loss
		}
		switch found, err := e.sweep(ctx, owner); {
		case err != nil:
			return retry.Again(err)
		case found > 0:
			return retry.After(0, errors.New("the engine still lists some"))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("remove what carries the Docker label %s=%s: %w", OwnerLabel, owner, err)
	}
	return nil
}

func (e *Engine) sweep(ctx context.Context, owner string) (found int, err error) {
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ownedBy(owner)})
	if err != nil {
		return 0, err
	}
	errs := make([]error, len(containers.Items))
	var removals sync.WaitGroup
	for i, item := range containers.Items {
		removals.Go(func() {
			_, errs[i] = e.api.ContainerRemove(ctx, item.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		})
	}
	removals.Wait()

	networks, networksErr := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: ownedBy(owner)})
	for _, item := range networks.Items {
		_, err := e.api.NetworkRemove(ctx, item.ID, client.NetworkRemoveOptions{})
		errs = append(errs, err)
	}
	volumes, volumesErr := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: ownedBy(owner)})
	for _, item := range volumes.Items {
		_, err := e.api.VolumeRemove(ctx, item.Name, client.VolumeRemoveOptions{})
		errs = append(errs, err)
	}
	err = errors.Join(networksErr, volumesErr)
	for _, one := range errs {
		if !errdefs.IsNotFound(one) {
			err = errors.Join(err, one)
		}
	}
	return len(errs), err
}
