package target

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

const (
	// ancestorsTried bounds the search for an older image. Further back, the
	// comparison would be more about others' changes than about this one.
	ancestorsTried = 20
	// shortestSHA is the length from which a variable's value inside a tag is no coincidence.
	shortestSHA = 7
)

// missingImage is the error for an image that is neither here nor to be had.
type missingImage struct{ error }

// getImages brings each service's image into the engine.
func (b *composeBuild) getImages(ctx context.Context) error {
	ctx, cancel := buildContext(ctx)
	defer cancel()
	// A built image gets a name of its own, so that no other job can replace it.
	built, renamed := map[string]string{}, map[string]string{}
	for _, service := range b.services {
		if !service.Builds || b.isRelease(service.Image) || b.chosenByVariable(ctx, service) && b.fetch(ctx, service) == nil {
			continue
		}
		name := fmt.Sprintf("%s-%s-%d", b.id, b.variant.Name, len(built)+1)
		built[service.Name], renamed[service.Image] = name, name
	}
	for _, service := range b.services {
		if name, ok := built[service.Name]; ok {
			b.images[service.Name] = name
		} else if name, ok := renamed[service.Image]; ok {
			b.images[service.Name] = name
		} else if b.images[service.Name] == "" {
			if err := b.fetch(ctx, service); err != nil {
				return err
			}
		}
	}
	b.source = "the image " + b.main.Image
	if b.images[b.main.Name] != b.main.Image {
		b.source = "a build of " + describeFiles(b.variant)
	}
	return b.build(ctx, built)
}

// tagOf returns an image's tag or digest, or "" for one that would be taken for latest.
func tagOf(image string) string {
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag[strings.LastIndex(tag, ":")+1:]
}

func (b *composeBuild) isRelease(image string) bool {
	// A release may be given as a tag, a digest or a whole image.
	last := func(text string) string { return text[strings.LastIndex(text, ":")+1:] }
	return b.variant.Release != "" && strings.Contains(last(image), last(b.variant.Release))
}

// chosenByVariable reports whether one of the variant's variables picks the
// image's tag. Only then does an existing image stand in for a build: under a
// fixed name it may hold any code.
func (b *composeBuild) chosenByVariable(ctx context.Context, service compose.Service) bool {
	tag := tagOf(service.Image)
	for name, value := range b.variant.Variables {
		alike := tag != "" && (value == service.Image || value == tag || len(value) >= shortestSHA && strings.Contains(tag, value))
		if alike && b.tagFollows(ctx, service, name) {
			return true
		}
	}
	return false
}

// tagFollows tries another value, as NODE_ENV=test does not pick app:test.
func (b *composeBuild) tagFollows(ctx context.Context, service compose.Service, variable string) bool {
	variant := b.variant
	variant.Variables = maps.Clone(variant.Variables)
	variant.Variables[variable] += "0"
	other, err := b.load(ctx, variant, b.root)
	return err == nil && slices.ContainsFunc(other.services, func(s compose.Service) bool {
		return s.Name == service.Name && tagOf(s.Image) != tagOf(service.Image)
	})
}

// fetch makes a service's image the one that its file names, pulled if need be.
func (b *composeBuild) fetch(ctx context.Context, service compose.Service) error {
	content, err := b.engine.ImageContent(ctx, service.Image)
	if err != nil {
		return err
	}
	missing := fmt.Errorf("the image %s of service %q is not in the engine, and its pull_policy forbids pulling it", service.Image, service.Name)
	if (content == "" || service.AlwaysPull) && !service.NeverPull {
		file, err := b.project.ForImages(b.id, nil)
		if err != nil {
			return err
		}
		b.Progress.Infof("Pulling %s", b.Secrets.Mask(service.Image))
		if missing = b.compose(ctx, b.variant.Name+"-images", "pull the image "+service.Image, file, "pull", "--quiet", service.Name); missing != nil {
			return missingImage{missing}
		}
		// Compose takes a failed pull lightly where it could build instead.
		missing = fmt.Errorf("the image %s could not be pulled", service.Image)
		if content, err = b.engine.ImageContent(ctx, service.Image); err != nil {
			return err
		}
	}
	if content == "" {
		return missingImage{missing}
	}
	b.images[service.Name], b.contents[service.Name] = service.Image, content
	return nil
}

func (b *composeBuild) build(ctx context.Context, images map[string]string) error {
	if len(images) == 0 {
		return nil
	}
	file, err := b.project.ForImages(b.id, images)
	if err != nil {
		return err
	}
	services := slices.Sorted(maps.Keys(images))
	b.builtImages = slices.AppendSeq(b.builtImages, maps.Values(images))
	b.Progress.Infof("Building %s from %s", strings.Join(services, ", "), describeFiles(b.variant))
	args := []string{"build"}
	for _, name := range proxy.BuildArguments(b.Getenv) {
		args = append(args, "--build-arg", name)
	}
	if err := b.compose(ctx, b.variant.Name+"-images", "build the images", file, append(args, services...)...); err != nil {
		return errors.Join(err, b.removeBuildSteps(ctx))
	}
	for _, service := range services {
		if b.contents[service], err = b.engine.ImageContent(ctx, images[service]); err != nil {
			return err
		}
	}
	return nil
}

// removeBuildSteps clears up after a build that did not finish.
func (b *composeBuild) removeBuildSteps(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	path, err := b.logPath(b.variant.Name + "-images")
	if err != nil {
		return err
	}
	log, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return b.engine.RemoveBuildSteps(ctx, log)
}

// nearestWithImage starts a commit's files with the image of its nearest
// ancestor that has one. Pipelines skip image builds, for instance for docs.
func (t *composeTarget) nearestWithImage(ctx context.Context, variant artifact.Variant, root string, missing error) (*composeBuild, error) {
	ancestors, err := git.Ancestors(ctx, t.Repository, variant.Ref, ancestorsTried)
	if err != nil {
		return nil, errors.Join(missing, err)
	}
	for i, ancestor := range ancestors {
		older := variant
		older.Variables = variant.With(map[string]string{variant.ImageTag.Variable: variant.ImageTag.Of(ancestor)})
		b, err := t.load(ctx, older, root)
		if err != nil {
			return nil, err
		}
		err = b.getImages(ctx)
		if _, tryNext := errors.AsType[missingImage](err); tryNext && ctx.Err() == nil {
			continue
		} else if err != nil {
			return nil, err
		}
		b.source += fmt.Sprintf(", of the nearest ancestor that has one (%s, %d before %s)", ShortSHA(ancestor), i+1, ShortSHA(variant.Ref))
		return b, nil
	}
	return nil, fmt.Errorf("neither commit %s nor the %d before it have an image: %w", ShortSHA(variant.Ref), len(ancestors), missing)
}

// Fingerprint digests the project as it would start: settings, images and mounted files.
func (b *composeBuild) Fingerprint() (string, error) {
	file, err := b.project.Isolated(compose.Isolation{Name: b.id, Images: b.contents, Mount: func(path string) string { return "/" + path }})
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	hash.Write(file)
	if err := docker.Archive(hash, b.root, slices.Concat(b.mounts.ReadOnly, b.mounts.Writable), false); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
