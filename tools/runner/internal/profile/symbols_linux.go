package profile

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// symbols names the addresses of one process.
type symbols struct {
	pid      int
	mappings []mapping
	programs map[string]*program
}

type mapping struct {
	from, to, offset uint64
	file             string
}

// program is a mapped file. Go's own table survives stripping, and has files and lines.
type program struct {
	segments  []elf.ProgHeader
	goTable   *gosym.Table
	functions []elf.Symbol
}

func newSymbols(pid int) (*symbols, error) {
	text, err := os.ReadFile(procFile(pid, "maps"))
	s := &symbols{pid: pid, programs: map[string]*program{}}
	for line := range strings.Lines(string(text)) {
		var m mapping
		var rights string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &m.from, &m.to, &rights, &m.offset)
		if slash := strings.IndexByte(line, '/'); err == nil && slash >= 0 && strings.Contains(rights, "x") {
			m.file = strings.TrimSpace(line[slash:])
			s.mappings = append(s.mappings, m)
		}
	}
	return s, err
}

// at reports false for an address in no file. One without a symbol goes by its file's name.
func (s *symbols) at(address uint64) (artifact.Function, bool) {
	i := slices.IndexFunc(s.mappings, func(m mapping) bool { return m.from <= address && address < m.to })
	if i < 0 {
		return artifact.Function{}, false
	}
	m := s.mappings[i]
	if s.programs[m.file] == nil {
		s.programs[m.file] = readProgram(procFile(s.pid, "root"+m.file))
	}
	p, offset := s.programs[m.file], address-m.from+m.offset
	for _, segment := range p.segments {
		if segment.Off <= offset && offset < segment.Off+segment.Filesz {
			address = offset - segment.Off + segment.Vaddr
		}
	}
	if p.goTable != nil {
		if function := p.goTable.PCToFunc(address); function != nil {
			file, line, _ := p.goTable.PCToLine(function.Entry)
			return artifact.Function{Name: function.Name, File: file, Line: line}, true
		}
	}
	after, _ := slices.BinarySearchFunc(p.functions, address+1, func(f elf.Symbol, at uint64) int { return cmp.Compare(f.Value, at) })
	if after > 0 && address < p.functions[after-1].Value+p.functions[after-1].Size {
		return artifact.Function{Name: demangle.Filter(p.functions[after-1].Name, demangle.NoParams), File: path.Base(m.file)}, true
	}
	return artifact.Function{Name: "(unnamed code in " + path.Base(m.file) + ")"}, true
}

// readProgram returns what it can read, which may be nothing.
func readProgram(name string) *program {
	p := &program{}
	file, err := elf.Open(name)
	if err != nil {
		return p
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD {
			p.segments = append(p.segments, segment.ProgHeader)
		}
	}
	own, _ := file.Symbols() // a stripped file has none
	exported, _ := file.DynamicSymbols()
	p.functions = slices.DeleteFunc(append(own, exported...), func(f elf.Symbol) bool {
		return elf.ST_TYPE(f.Info) != elf.STT_FUNC || f.Size == 0 && f.Name != "runtime.text"
	})
	slices.SortFunc(p.functions, func(a, b elf.Symbol) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Size, b.Size)) })

	if lines, text := cmp.Or(file.Section(".gopclntab"), file.Section(".data.rel.ro.gopclntab")), file.Section(".text"); lines != nil && text != nil {
		// With cgo, C's start-up code comes before Go's.
		start := text.Addr
		if i := slices.IndexFunc(p.functions, func(f elf.Symbol) bool { return f.Name == "runtime.text" }); i >= 0 {
			start = p.functions[i].Value
		} else if file.Section(".init") != nil {
			return p // no name is better than a neighbour's
		}
		if data, err := lines.Data(); err == nil {
			p.goTable, _ = gosym.NewTable(nil, gosym.NewLineTable(data, start)) // nil for a damaged one
		}
	}
	return p
}
