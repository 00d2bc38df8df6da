package profile

import (
	"bytes"
	"fmt"
	"testing"

	pprof "github.com/google/pprof/profile"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	pythonStacks = "run (/usr/lib/python3.11/threading.py:971);list (/app/views.py:12) 7\nrun (/usr/lib/python3.11/threading.py:971);list (/app/views.py:9) 2\n 3\n"
	rubyStacks   = "call - /var/lib/gems/3.1.0/gems/rack/base.rb:5;block in list - /app/app.rb:9;times [c function] - (unknown) 4\n"
	javaEvents   = `jdk.ExecutionSample {
  state = "STATE_RUNNABLE"
  stackTrace = [
    java.lang.String.format(String, Object[]) line: 4150
    shop.Ledger$Row.print(int) line: 31
    shop.Ledger$$Lambda$14+0x0000000800c00a08.1510467688.run()
    ...
  ]
}`
)

func describe(p *artifact.Profile) (text string) {
	for _, s := range p.Stacks {
		for _, f := range p.Of(s) {
			if text += f.Name; !f.Library {
				text += fmt.Sprintf("@%s:%d", f.File, f.Line)
			}
			text += " > "
		}
		text += fmt.Sprint(s.Samples)
	}
	return text
}

func TestEachProfilersOutputGivesOwnAndLibraryFunctions(t *testing.T) {
	for want, stacks := range map[string][]stack{
		"run > list@/app/views.py:9 > 9":                                          readFolded(pythonStacks, pythonFrame),
		"call > block in list@/app/app.rb:9 > times [c function] > 4":             readFolded(rubyStacks, rubyFrame),
		"shop.Ledger$Row.print@shop/Ledger.java:31 > java.lang.String.format > 1": readEvents(javaEvents),
	} {
		if got := describe(assemble("", stacks)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzAnyOutputGivesAProfileThatPprofReads(f *testing.F) {
	for _, seed := range []string{pythonStacks, rubyStacks, javaEvents} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := assemble("", append(append(readFolded(text, pythonFrame), readFolded(text, rubyFrame)...), readEvents(text)...))
		var file bytes.Buffer
		if err := WritePprof(&file, p); err != nil {
			t.Fatal(err)
		}
		if read, err := pprof.Parse(&file); err != nil || len(read.Sample) != len(p.Stacks) {
			t.Fatalf("%v, from %d stacks", err, len(p.Stacks))
		}
	})
}
