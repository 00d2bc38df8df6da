package e2e_test

import (
	"slices"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestListedScriptsTravelWithTheirModulesAndData(t *testing.T) {
	testenv.Tool(t, "k6")
	c := newCentralJobs(t, "")
	c.write(c.shop, "performance_tests/cperf.yml", "scripts: [../loadtest]\n")
	c.write(c.shop, "loadtest/browse.ts", "import { users } from '../lib/users.ts';\nexport default function (): void {}\n")
	c.write(c.shop, "lib/users.ts", "export const users: string = open('../data/users.csv');\n")
	c.write(c.shop, "data/users.csv", "ann\n")
	c.pack(0)
	c.keep("cperf-handover", "topic", headSHA)
	c.job("fetch", 0)
	c.job("validate", 0)
	if tests := c.plan().Tests; !slices.ContainsFunc(tests, func(test artifact.PlanTest) bool { return test.Script == "loadtest/browse.ts" }) {
		t.Errorf("%+v", tests)
	}
}
