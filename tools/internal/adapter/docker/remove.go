package docker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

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
	var err error
	for range removeAttempts {
		if loss := e.loss(); loss != nil {
			err = loss
			break
		}
		var found int
		if found, err = e.sweep(ctx, owner); found == 0 && err == nil {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			time.Sleep(removePause)
		}
	}
	return fmt.Errorf("remove what carries the Docker label %s=%s: %w", OwnerLabel, owner, errors.Join(err, ctx.Err()))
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
