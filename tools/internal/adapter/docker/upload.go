package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

const uploadMount = "/cperf-files"

// Upload copies files and folders, given relative to root, into a new volume.
// It returns the folder on the engine's machine that now stands for root, to
// bind-mount from. A path that does not exist becomes an empty folder, as it
// would in a bind mount. The image is only the API's way to reach a volume: it
// never runs, so any will do.
func (e *Engine) Upload(ctx context.Context, owner, image, root string, paths []string) (string, error) {
	labels := map[string]string{OwnerLabel: owner}
	volume, err := e.api.VolumeCreate(ctx, client.VolumeCreateOptions{Name: owner + "-files", Labels: labels})
	if err != nil {
		return "", fmt.Errorf("create a volume for the mounted files: %w", err)
	}
	carrier, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config: &container.Config{Image: image, Entrypoint: []string{"never-run"}, Labels: labels, NetworkDisabled: true},
		HostConfig: &container.HostConfig{Mounts: []mount.Mount{
			{Type: mount.TypeVolume, Source: volume.Volume.Name, Target: uploadMount},
		}},
	})
	if err != nil {
		return "", fmt.Errorf("create a container for the mounted files: %w", err)
	}

	content, archive := io.Pipe()
	defer content.Close()
	go func() { archive.CloseWithError(Archive(archive, root, paths, true)) }()
	_, copyErr := e.api.CopyToContainer(transferLimits.apply(ctx), carrier.ID, client.CopyToContainerOptions{DestinationPath: uploadMount, Content: content})
	_, removeErr := e.api.ContainerRemove(ctx, carrier.ID, client.ContainerRemoveOptions{RemoveVolumes: true})
	if err := errors.Join(copyErr, removeErr); err != nil {
		return "", fmt.Errorf("copy the mounted files to the Docker engine: %w", err)
	}
	return path.Join(volume.Volume.Mountpoint, "root"), nil
}

// Archive writes files and folders below root as a tar stream, under "root/".
// Links stay links, and .git stays behind, as a job's holds its token. Without
// times, equal files give an equal stream.
func Archive(w io.Writer, root string, paths []string, times bool) error {
	archive := tar.NewWriter(w)
	for _, top := range paths {
		err := filepath.WalkDir(filepath.Join(root, top), func(file string, entry fs.DirEntry, err error) error {
			name, relErr := filepath.Rel(root, file)
			name = path.Join("root", filepath.ToSlash(name))
			if entry == nil && errors.Is(err, fs.ErrNotExist) {
				return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o777})
			} else if err := errors.Join(err, relErr); err != nil {
				return err
			}
			switch {
			case entry.Name() == ".git" && entry.IsDir():
				return filepath.SkipDir
			case entry.Name() == ".git":
				return nil
			}
			return addEntry(archive, file, name, entry, times)
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func addEntry(archive *tar.Writer, file, name string, entry fs.DirEntry, times bool) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	var link string
	if info.Mode()&fs.ModeSymlink != 0 {
		if link, err = os.Readlink(file); err != nil {
			return err
		}
	} else if !info.IsDir() && !info.Mode().IsRegular() {
		return nil // sockets and devices mean nothing on another machine
	}
	header, err := tar.FileInfoHeader(info, link)
	if err != nil {
		return err
	}
	header.Name = name
	if !times {
		header.ModTime = time.Time{}
	}
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(archive, content, header.Size)
	return err
}
