package validator

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

func (v *validation) planTests(ctx context.Context) error {
	sources := v.sources()
	scripts := v.scripts(sources)
	v.warnOfStrays(sources)
	if len(scripts) == 0 && len(v.problems) > 0 {
		return nil
	}
	binary, err := k6.Find(v.flags.K6, v.process)
	if err != nil {
		return err
	}
	variables := proxy.Variables(v.process.Getenv) // for remote imports
	maps.Copy(variables, v.scriptVariables())
	inspector := k6.Inspector{Binary: binary, Root: v.files, Variables: variables, Mask: v.secrets.Mask}
	inspections, err := inspector.Inspect(ctx, scripts)
	if err != nil {
		return err
	}
	inspections = slices.DeleteFunc(inspections, func(in k6.Inspection) bool { return isHelper(in, sources) })
	nameApart(inspections)
	if len(inspections) == 0 {
		v.report(cli.Problem{File: v.folder.Dir, Cause: "no script exports a default function", Remedy: `add "export default function () {...}" to each test`})
	}
	v.checkTestNames(inspections)
	for _, inspection := range v.selected(inspections) {
		if !v.awaitsKey(inspection) {
			v.addTest(ctx, inspection)
		}
	}
	return nil
}

// scriptVariables returns what head's scripts will see in the first round.
func (v *validation) scriptVariables() map[string]string {
	own := v.head().With(v.secrets.Variables(), v.file.SeedOutputs)
	all := k6.ScriptVariables(own, k6.AddressVariables(v.baseURL, v.host, 1))
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if own[name] != all[name] && !strings.Contains(own[name], k6.BaseURLReference) && v.plan.Target.Kind != artifact.TargetURL {
			v.warn(fmt.Sprintf("scripts get cperf's %s, not the one given; to test something that is already running, set target.url in cperf.yml", name))
		}
	}
	return all
}

// namesOf returns what a user may call a test, the strongest name last.
func namesOf(test artifact.PlanTest) []string {
	file := filepath.Base(test.Script)
	return []string{file, strings.TrimSuffix(file, filepath.Ext(file)), test.Name}
}

func (v *validation) checkTestNames(inspections []k6.Inspection) {
	owners, known := map[string]string{}, []string{}
	complete := !slices.ContainsFunc(inspections, func(in k6.Inspection) bool { return len(in.Test.Scenarios) == 0 })
	for _, inspection := range inspections {
		test := inspection.Test
		if owner, taken := owners[test.Name]; taken {
			v.report(cli.Problem{File: test.Script, Cause: fmt.Sprintf("the test name %q is also that of %s", test.Name, owner), Remedy: "export another TEST_NAME"})
		}
		owners[test.Name], known = test.Script, append(known, namesOf(test)...)
	}
	if !complete {
		return // a script that did not load may have any name
	}
	for _, name := range slices.Sorted(maps.Keys(v.file.Tests)) {
		if !slices.Contains(known, name) {
			v.report(v.at("tests."+name, fmt.Sprintf("there is no test %q", name), spelling.Remedy(name, slices.Collect(maps.Keys(owners)))))
		}
	}
}

// selected applies --test. If a name matches nothing it keeps every script,
// since the wanted one may be among those that did not load.
func (v *validation) selected(inspections []k6.Inspection) []k6.Inspection {
	var names []string
	for _, inspection := range inspections {
		names = append(names, inspection.Test.Name)
	}
	wanted := map[string]bool{}
	for _, name := range v.flags.Test {
		i := slices.Index(names, name)
		if i < 0 {
			i = slices.IndexFunc(inspections, func(in k6.Inspection) bool { return slices.Contains(namesOf(in.Test), name) })
		}
		if i < 0 {
			v.report(cli.Problem{Cause: fmt.Sprintf("--test: there is no test %q", name), Remedy: spelling.Remedy(name, names)})
			return inspections
		}
		wanted[inspections[i].Test.Script] = true
	}
	return slices.DeleteFunc(inspections, func(in k6.Inspection) bool { return len(wanted) > 0 && !wanted[in.Test.Script] })
}

func (v *validation) addTest(ctx context.Context, inspection k6.Inspection) {
	for _, problem := range inspection.Problems {
		if inspection.Threw && v.plan.Target.Seed != nil {
			problem.Remedy += ", and one that the seed prints must be listed under seed.outputs"
		}
		v.report(problem)
	}
	v.warn(inspection.Warnings...)
	test, settings := inspection.Test, v.file.Settings
	for _, name := range namesOf(test) {
		if own, ok := v.file.Tests[name]; ok {
			settings = own
		}
	}
	test.Pacing, test.Policy, test.FilesHash = settings.Pacing, settings.Policy, v.filesHash(ctx, inspection)
	if !settings.NoContract {
		test.Policy.Limits.Contract = v.contract
	}
	if v.flags.Pairing != "" {
		test.Pacing.Pairing = v.flags.Pairing
	}
	if v.flags.Budget != nil {
		test.Pacing.Budget = *v.flags.Budget
	}
	unlimited := len(test.Thresholds) == 0 && test.TargetRPS == nil && test.TTFBLimitMs == nil && reflect.ValueOf(test.Policy.Limits).IsZero()
	if unlimited && len(inspection.Problems) == 0 {
		v.warn(fmt.Sprintf("%s: no thresholds, so its only limit is that %g%% of requests succeed; add options.thresholds", test.Script, artifact.DefaultSuccessRate*100))
	}
	v.plan.Tests = append(v.plan.Tests, test)
}
