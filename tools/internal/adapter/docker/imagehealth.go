package docker

import (
	"context"
	"fmt"
	"time"
)

// ImageHealth is an image's HEALTHCHECK. What it does not say is zero.
type ImageHealth struct {
	Test                           []string
	Interval, Timeout, StartPeriod time.Duration
	Retries                        int
	// Shell is the image's SHELL, which runs a check that is one line.
	Shell []string
}

// ImageHealth returns the health check of an image that the engine has.
func (e *Engine) ImageHealth(ctx context.Context, name string) (health ImageHealth, err error) {
	image, err := e.api.ImageInspect(ctx, name)
	if err != nil {
		return health, fmt.Errorf("inspect the image %s: %w", name, plain(err))
	}
	if config := image.Config; config != nil {
		if c := config.Healthcheck; c != nil {
			health = ImageHealth{Test: c.Test, Interval: c.Interval, Timeout: c.Timeout, StartPeriod: c.StartPeriod, Retries: c.Retries}
		}
		health.Shell = config.Shell
	}
	return health, nil
}
