package docker

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// Helper is a program of this machine that looks at one container from outside. The
// task's image only carries it, so nothing has to be pulled.
type Helper struct {
	// Beside is the container whose network it shares, and with Processes its processes too.
	Beside    Container
	Processes bool
	// Capabilities are all that it has. PerfEvents lifts the filter on system calls, which forbids those.
	Capabilities []string
	PerfEvents   bool
	// Files maps names in TaskDir to files here. The task's Args begin with the program.
	Files map[string]string
}

func (h *Helper) configure(config *container.Config, host *container.HostConfig) {
	// The image's own variables could load its libraries into the program.
	config.Entrypoint, config.Cmd, config.User, config.Env = config.Cmd, nil, "0", append(config.Env, "LD_PRELOAD=", "LD_LIBRARY_PATH=")
	config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	host.NetworkMode, host.CapAdd = container.NetworkMode("container:"+h.Beside.ID), h.Capabilities
	if h.Processes {
		host.PidMode = container.PidMode("container:" + h.Beside.ID)
	}
	if h.PerfEvents {
		host.SecurityOpt = append(host.SecurityOpt, "seccomp=unconfined")
	}
}

func (h *Helper) copyFiles(ctx context.Context, t *Task) error {
	content, pipe := io.Pipe()
	defer content.Close()
	go func() {
		archive := tar.NewWriter(pipe)
		var err error
		for name, file := range h.Files {
			err = errors.Join(err, addProgram(archive, path.Join(TaskDir[1:], name), file))
		}
		pipe.CloseWithError(errors.Join(err, archive.Close()))
	}()
	_, err := t.engine.api.CopyToContainer(ctx, t.id, client.CopyToContainerOptions{DestinationPath: "/", Content: content})
	return err
}

func addProgram(archive *tar.Writer, name, file string) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	info, err := content.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: 0o755})
	}
	if err == nil {
		_, err = io.Copy(archive, content)
	}
	return err
}
