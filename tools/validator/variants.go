package validator

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/branch"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// cptImageVariable carries the short SHA in Compose files written for CPT.
const cptImageVariable = "COMPONENT_MR_CI_COMMIT_SHA"

func (v *validation) planVariants(ctx context.Context) {
	set, problems := v.flags.HeadVariables()
	v.report(problems...)
	overrides, problems := v.flags.BaseOverrides()
	v.report(problems...)

	head := artifact.Variant{Name: artifact.Head}
	head.Variables = head.With(v.fileVariables(set), set)
	tag := v.imageTag(head)
	if tag != nil {
		if _, given := set[tag.Variable]; !given && v.plan.Commit != "" {
			head.Variables[tag.Variable] = tag.Of(v.plan.Commit)
		}
	}
	v.plan.Variants = []artifact.Variant{head}
	if base, compared := v.planBase(ctx, head, overrides, tag); compared {
		v.plan.Variants = []artifact.Variant{base, head}
	}
	headOnly, problems := v.flags.HeadOverrides()
	v.report(problems...)
	maps.Copy(head.Variables, headOnly)
	for i, variant := range v.plan.Variants {
		v.plan.Variants[i].Release = variant.Variables[v.flags.Release]
		v.checkVariables(variant.Variables)
	}
}

func (v *validation) head() artifact.Variant { return v.plan.Variants[len(v.plan.Variants)-1] }

func (v *validation) fileVariables(set map[string]string) map[string]string {
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(v.file.Variables)) {
		if variables[name] = v.file.Variables[name]; strings.Contains(strings.ReplaceAll(variables[name], k6.BaseURLReference, ""), "${") {
			v.warn(v.at("variables."+name, "the value of "+name+" is passed as it is, with its ${...}", "to read a variable from the job, list it under pass_variables").String())
		}
	}
	for _, name := range v.file.PassVariables {
		_, given := set[name]
		if value, ok := v.process.LookupEnv(name); ok {
			variables[name] = value
		} else if _, hasDefault := variables[name]; !hasDefault && !given {
			v.warn(v.at("pass_variables."+name, name+" is not set in the environment, so it is not passed on", "").String())
		}
	}
	return variables
}

func (v *validation) imageTag(head artifact.Variant) *artifact.ImageTag {
	if name := v.flags.ImageVariable; name != "" {
		shortByName := name == cptImageVariable || strings.Contains(name, "SHORT")
		return &artifact.ImageTag{Variable: name, Short: v.flags.ImageTag == "short" || v.flags.ImageTag == "" && shortByName}
	}
	if _, given := head.Variables[cptImageVariable]; !given && v.plan.Target.ComposeFile != "" && compose.Mentions(v.composeSource(head), cptImageVariable) {
		return &artifact.ImageTag{Variable: cptImageVariable, Short: true}
	}
	return nil
}

func (v *validation) planBase(ctx context.Context, head artifact.Variant, overrides map[string]string, tag *artifact.ImageTag) (base artifact.Variant, compared bool) {
	base = artifact.Variant{Name: artifact.Base, Variables: head.With(overrides)}
	switch ref, isURL := v.flags.BaseRef, v.plan.Target.Kind == artifact.TargetURL; {
	case ref == config.NoBase:
		if len(overrides) > 0 {
			v.warn("--base-ref none turns the comparison off, so base's variables are not used")
		}
		return base, false
	case ref != "" && isURL:
		v.report(cli.Problem{Cause: "--base-ref cannot start another commit behind target.url", Remedy: "put a variable in the URL, and give base's value with --base-set"})
	case ref != "":
		var err error
		if base.Ref, err = git.Fetch(ctx, v.plan.Root, ref); git.IsTemporary(err) && tag == nil {
			base.Ref = ref // that is no bad input: load-runner tries again, and says so if it fails
		} else if err != nil {
			v.report(cli.Problem{Cause: "--base-ref: " + err.Error(), Remedy: "give a branch, tag or commit of this repository"})
		}
	case len(overrides) == 0 && !isURL:
		base.Ref, v.noBase = v.mergeBase(ctx)
	}
	if tag != nil && base.Ref != "" {
		if _, given := overrides[tag.Variable]; !given {
			base.ImageTag, base.Variables[tag.Variable] = tag, tag.Of(base.Ref)
		}
	}
	return base, base.Ref != "" || len(overrides) > 0
}

// mergeBase returns "" in a pipeline that is neither a merge request's nor that of a branch which is headed for one.
func (v *validation) mergeBase(ctx context.Context) (string, error) {
	review := branch.Find(ctx, v.process.Getenv)
	if review.Warning != "" {
		v.warn(review.Warning)
	}
	if review.Target == "" {
		return config.MergeBase(v.process), nil
	}
	return git.MergeBase(ctx, v.plan.Root, review.Target)
}

// checkVariables keeps secrets out of the plan, which holds variables in clear.
func (v *validation) checkVariables(variables map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		key := "variables." + name
		if v.file.Has("pass_variables." + name) {
			key = "pass_variables." + name
		}
		switch value := variables[name]; {
		case slices.Contains(v.plan.Secrets, name):
			v.report(v.at(key, name+" is both a secret and a plain variable", "pass it only as a secret"))
		case v.secrets.Mask(value) != value:
			v.report(v.at(key, "the value of "+name+" holds a secret or a GitLab token, and plan.json would show it",
				"put a value of your own in the environment and pass it with --secret "+name))
		}
	}
}
