package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	api "github.com/xanzy/go-gitlab"
)

// Feature is the state of one feature flag.
type Feature struct {
	// Stored is false for a flag that has only its definition's default.
	Stored, Defined bool
	// Global says how the flag is on beyond named actors, or is "" if it is not.
	Global string
	// Actors are those that it is on for, such as "Project:42".
	Actors []string
}

// OnFor reports whether the flag is on for a project by name.
func (f Feature) OnFor(project int) bool {
	return slices.Contains(f.Actors, "Project:"+strconv.Itoa(project))
}

// Features returns every flag that is stored or defined, by name.
func (c *Client) Features(ctx context.Context) (map[string]Feature, error) {
	defined, err := get[[]struct {
		Name string
		On   any `json:"default_enabled"`
	}](ctx, c, "list the definitions of feature flags", "features/definitions", nil)
	if err != nil {
		return nil, needsAdministrator(err)
	}
	stored, err := get[[]api.Feature](ctx, c, "list the feature flags", "features", nil)
	if err != nil {
		return nil, needsAdministrator(err)
	}
	all := map[string]Feature{}
	for _, definition := range defined {
		feature := Feature{Defined: true}
		if definition.On == true {
			feature.Global = "by default"
		}
		all[definition.Name] = feature
	}
	for _, flag := range stored {
		all[flag.Name] = storedFeature(flag, all[flag.Name].Defined)
	}
	return all, nil
}

func storedFeature(flag api.Feature, defined bool) Feature {
	feature := Feature{Stored: true, Defined: defined}
	for _, gate := range flag.Gates {
		list, isList := gate.Value.([]any)
		switch text := fmt.Sprint(gate.Value); {
		case isList && gate.Key == "actors":
			for _, actor := range list {
				feature.Actors = append(feature.Actors, fmt.Sprint(actor))
			}
		case gate.Value != nil && !slices.Contains([]string{"false", "0", "[]"}, text):
			feature.Global = gate.Key + " = " + text
		}
	}
	if flag.State == "on" {
		feature.Global = "for everyone"
	}
	return feature
}

// SetProjectFeature turns a flag on or off for one project, named by its full
// path. go-gitlab's SetFeatureFlag sends no project, and so changes the whole
// instance; so would this request with an empty one.
func (c *Client) SetProjectFeature(ctx context.Context, name, projectPath string, on bool) error {
	action := fmt.Sprintf("set the flag %s for %s", name, projectPath)
	if !strings.Contains(projectPath, "/") || strings.ContainsAny(projectPath, ", ") {
		return fmt.Errorf("could not %s: %q is not the full path of one project", action, projectPath)
	}
	body := map[string]string{"value": strconv.FormatBool(on), "project": projectPath}
	return needsAdministrator(Retry(ctx, func() error {
		return c.order(ctx, action, http.MethodPost, "features/"+api.PathEscape(name), body)
	}))
}

// ForgetIdleFeature returns a flag to its default, unless it is on for anyone.
func (c *Client) ForgetIdleFeature(ctx context.Context, name string) error {
	return needsAdministrator(Retry(ctx, func() error {
		all, err := c.Features(ctx)
		if feature := all[name]; err != nil || !feature.Stored || feature.Global != "" || len(feature.Actors) > 0 {
			return err
		}
		return c.order(ctx, "delete the flag "+name, http.MethodDelete, "features/"+api.PathEscape(name), nil)
	}))
}

func needsAdministrator(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Status == http.StatusForbidden {
		failure.remedy = "set " + TokenVariable + " to an administrator's token with the api scope, and admin_mode if the instance uses that"
	}
	return err
}
