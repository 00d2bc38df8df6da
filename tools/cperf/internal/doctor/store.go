package doctor

import (
	"cmp"
	"context"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
)

func storeChecks(p entry.Process, f Flags) (checks []check) {
	// Outside a job, the flags stand in for its variables.
	outside := map[string]string{"CI_API_V4_URL": f.APIURL, "CI_PROJECT_ID": f.Project}
	getenv := func(name string) string { return cmp.Or(p.Getenv(name), outside[name]) }
	for _, address := range store.Addresses(f.Store, getenv) {
		checks = append(checks, check{"store", func(ctx context.Context) Finding { return readStore(ctx, address, getenv) }})
	}
	if len(checks) == 0 {
		return []check{{"store", func(context.Context) Finding {
			return found(Skipped, "none is configured").fix("to keep a history, give --store or set %s", store.Variable)
		}}}
	}
	return checks
}

func readStore(ctx context.Context, address string, getenv func(string) string) Finding {
	opened, err := store.Open(address, getenv)
	var keys []store.Key
	if err == nil {
		keys, err = opened.Keys(ctx)
	}
	switch {
	case err != nil:
		finding := explained(Failed, err)
		return finding.fix("%s", cmp.Or(finding.Remedy, "check the store's address, and that this user may read it"))
	case len(keys) == 0:
		return found(Warning, "%s holds no history, or does not exist yet", opened).
			fix("check its name; the first baseline:update, or baseline-keeper update, creates it")
	}
	return found(OK, "%s can be read (histories: %d); writing was not tried", opened, len(keys))
}
