package profile

import (
	"io"
	"slices"

	pprof "github.com/google/pprof/profile"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// WritePprof writes a profile in pprof's format, which speedscope and Pyroscope read too.
func WritePprof(w io.Writer, p *artifact.Profile) error {
	out := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}}}
	locations := map[artifact.Function]*pprof.Location{}
	for i, f := range p.Functions {
		function := &pprof.Function{ID: uint64(i + 1), Name: f.Name, Filename: f.File, StartLine: int64(f.Line)}
		locations[f] = &pprof.Location{ID: function.ID, Line: []pprof.Line{{Function: function, Line: function.StartLine}}}
		out.Function, out.Location = append(out.Function, function), append(out.Location, locations[f])
	}
	for _, s := range p.Stacks {
		sample := &pprof.Sample{Value: []int64{s.Samples}}
		for _, f := range slices.Backward(p.Of(s)) {
			sample.Location = append(sample.Location, locations[f])
		}
		out.Sample = append(out.Sample, sample)
	}
	return out.Write(w)
}
