package validator

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

// standInPort takes the place of a port that is not known before the run.
const standInPort = 8080

// longestDefaultStart bounds how far health checks lengthen the default ready.timeout.
const longestDefaultStart = 10 * time.Minute

// foreignKeys lists the keys of cperf.yml that mean nothing to each kind of target.
var foreignKeys = map[string][]string{
	artifact.TargetCompose: {"target.build", "target.dir", "target.port"},
	artifact.TargetCommand: {"target.url", "target.path", "service", "one_off", "seed.service"},
	artifact.TargetURL:     {"target.build", "target.dir", "target.port", "target.scheme", "target.path", "service", "one_off", "seed.service"},
}

func (v *validation) chooseTarget() {
	v.plan.Target = v.file.Target
	target, files := &v.plan.Target, v.folder.ComposeFiles
	switch {
	case v.file.Has("target.command"):
		target.Kind, target.Service = artifact.TargetCommand, v.plan.Component
	case v.file.Has("target.url"):
		target.Kind, target.Service = artifact.TargetURL, v.plan.Component
	case len(files) > 0:
		target.Kind, target.ComposeFile, target.Allow = artifact.TargetCompose, files[0], v.flags.Allowed()
		for _, other := range files[1:] {
			v.warn(fmt.Sprintf("%s: not used, as there is also a %s", other, filepath.Base(files[0])))
		}
	case !v.file.Unreadable:
		v.report(cli.Problem{
			File: v.folder.Dir, Cause: "nothing says how the component starts",
			Remedy: "add setup/docker-compose.yml, or set target.command or target.url in cperf.yml",
		})
	}
	for _, key := range foreignKeys[target.Kind] {
		if v.file.Has(key) {
			v.report(v.at(key, fmt.Sprintf("%s does not apply to a %s target", key, target.Kind), "remove it"))
		}
	}
	if target.Kind != artifact.TargetURL {
		target.Scheme = cmp.Or(target.Scheme, "http")
	}
	v.listensOn(cmp.Or(target.Port, standInPort))
}

func (v *validation) listensOn(port int) {
	v.baseURL, v.host = fmt.Sprintf("%s://localhost:%d%s", cmp.Or(v.plan.Target.Scheme, "http"), port, v.plan.Target.Path), "localhost"
}

// checkTarget checks each variant that starts from the working tree. One from
// another commit has that commit's files, and the run goes on without it if they fail.
func (v *validation) checkTarget(ctx context.Context) {
	target := &v.plan.Target
	if target.Kind == artifact.TargetCommand {
		v.resolveDir()
	}
	for _, variant := range v.plan.Variants {
		if variant.Ref != "" {
			continue
		}
		variables := variant.With(v.secrets.Variables())
		switch target.Kind {
		case artifact.TargetCompose:
			v.checkCompose(ctx, variant)
		case artifact.TargetURL:
			v.checkURL(variables)
		case artifact.TargetCommand:
			v.checkExpansion("target.build", variables, target.Build...)
			v.checkExpansion("target.command", variant.With(variables, map[string]string{"PORT": strconv.Itoa(standInPort)}), target.Command...)
		}
		if seed := target.Seed; seed != nil {
			if seed.Service == "" {
				variables["BASE_URL"], variables["TARGET_HOST"] = v.baseURL, v.host
			}
			v.checkExpansion("seed.command", variables, seed.Command...)
		}
	}
}

func (v *validation) composeSource(variant artifact.Variant) compose.Source {
	return compose.Source{
		Root:      v.files,
		File:      filepath.Join(v.files, v.plan.Target.ComposeFile),
		Variables: variant.With(v.secrets.Variables()),
		Allow:     v.plan.Target.Allow,
		KeyLater:  v.keyLater,
		Keep:      v.file.Target.NamedServices(),
		Clues:     v.folder.Clues(),
	}
}

func (v *validation) checkCompose(ctx context.Context, variant artifact.Variant) {
	project, problems := compose.Load(ctx, v.composeSource(variant))
	if v.report(v.postpone(problems)...); project == nil {
		return
	}
	v.warn(project.Warnings()...)
	if variant.Name != artifact.Head || v.file.Unreadable {
		return
	}
	target := &v.plan.Target
	if !v.file.Has("ready.timeout") {
		target.Ready.Timeout = max(target.Ready.Timeout, min(project.LongestStart(), longestDefaultStart))
	}
	service, err := project.MainService(target.Service)
	var entry compose.Service
	if err == nil {
		entry, err = project.Open(service)
	}
	switch {
	case err == nil:
		target.Service, v.entry = service, entry.Name
		v.listensOn(entry.Ports[0].Declared)
	case target.Service != "":
		v.report(v.at("service", err.Error(), ""))
	default:
		v.report(cli.Problem{File: target.ComposeFile, Cause: err.Error()})
	}
	mustExist := func(key, name string) {
		if known := project.ServiceNames(); !slices.Contains(known, name) {
			v.report(v.at(key, fmt.Sprintf("the Compose file has no service %q", name), spelling.Remedy(name, known)))
		}
	}
	for _, name := range target.OneOff {
		if mustExist("one_off."+name, name); name == service {
			v.report(v.at("one_off."+name, fmt.Sprintf("the main service %q has to keep running", name), "remove it from one_off, or name another under service"))
		}
	}
	if target.Seed != nil && target.Seed.Service != "" {
		mustExist("seed.service", target.Seed.Service)
	}
}

func (v *validation) checkURL(variables map[string]string) {
	expanded, ok := v.checkExpansion("target.url", variables, v.plan.Target.URL)
	if !ok || v.plan.Target.URL == "" {
		return
	}
	address, err := url.Parse(expanded[0])
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		v.report(v.at("target.url", "target.url is not an HTTP address", "write it in full, as in https://staging.example.com"))
		return
	}
	v.baseURL, v.host = strings.TrimRight(expanded[0], "/"), address.Hostname()
}

func (v *validation) checkExpansion(key string, variables map[string]string, texts ...string) (expanded []string, ok bool) {
	for _, name := range v.plan.Secrets {
		if _, read := variables[name]; !read {
			variables[name] = "" // its absence has been reported
		}
	}
	for _, text := range texts {
		result, err := compose.Expand(text, variables)
		if err != nil {
			v.report(v.at(key, key+": "+err.Error(), "give it with --set or --secret, or under variables, pass_variables or secrets; write $$ for a plain $"))
			continue
		}
		expanded = append(expanded, result)
	}
	return expanded, len(expanded) == len(texts)
}

// resolveDir makes a command's folder relative to the root, like all of the plan's paths.
func (v *validation) resolveDir() {
	target, root := &v.plan.Target, v.files
	written := target.Dir
	target.Dir = filepath.Join(v.folder.Dir, cmp.Or(written, ".."))
	if written == "" && v.folder.Dir == "." {
		target.Dir = "."
	}
	dir := filepath.Join(root, target.Dir)
	if filepath.IsAbs(written) || !filepath.IsLocal(target.Dir) || !compose.Inside(root, dir) {
		v.report(v.at("target.dir", "target.dir is outside the repository", "give a path from the test folder, such as ../service"))
	} else if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		v.report(v.at("target.dir", "there is no folder "+target.Dir, "give a path from the test folder, such as ../service"))
	}
}
