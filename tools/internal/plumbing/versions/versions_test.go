package versions

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNamesInOrder(t *testing.T) {
	for _, names := range [][]string{
		{"9", "12.9", "v12.9.1", "12.10", "V12.10.1", "13", "latest"},
		{"12.9.10-ee.0", "12.10.0-pre", "12.10.0-rc2-ee", "12.10.0-rc10.ee.0", "12.10.0", "12.10.0-ee", "12.10.0-ee.1", "12.10.1-ce"},
		{"1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta", "1.0.0-beta.2", "1.0.0-beta.11", "1.0.0-rc.1", "1.0.0", "1.0.0+dev", "1.0.0-alpine"},
		{"1.0.dev1", "1.0a2", "1.0b1", "1.0rc1", "1.0"},
		{"10k_vunknown_2019-11-01_results", "10k_v13-7-0-pre_2020-12-02_results", "10k_v13-11-0-pre_2021-04-09_results",
			"10k_v13-11-0-pre_2021-04-19_results", "10k_v13-11-0-ee_2021-04-01_results", "2k_v14-0-0_2021-06-22_results"},
		{"k6-0.9", "k6-0.10", "k6-1.2"},
		{"10k_12-9_results", "10k_12-10_results"},
		{"run2", "run10"},
		{"2024-09-30", "2024-10-01"},
		{"1.99999999999999999999", "1.100000000000000000000"},
	} {
		for i, a := range names {
			for j, b := range names {
				if got := Compare(a, b); got != cmp.Compare(i, j) {
					t.Errorf("Compare(%q, %q) = %d", a, b, got)
				}
			}
		}
	}
}

func TestTheOrderIsTotal(t *testing.T) {
	name := rapid.StringMatching(`(v|0|1|9|10|\.|-|_|\+|rc|ee|a|é|_vunknown){0,7}`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(name, 2, 8, rapid.ID).Draw(t, "names")
		slices.SortFunc(names, Compare)
		for i, a := range names {
			for _, b := range names[i+1:] {
				if Compare(a, b) != -1 || Compare(b, a) != 1 {
					t.Fatalf("%q and %q are out of order in %q", a, b, names)
				}
			}
		}
	})
}
