package secret

import "sort"

// search follows every reading of a text through the sorted patterns.
type search struct {
	*matcher
	decoder
	pending  []progress
	seen     map[progress]bool
	readings []reading
}

// progress is a match under way: the text up to at reads as the first matched
// bytes of each of patterns[low:high].
type progress struct{ at, matched, low, high int }

// longest returns the pattern that covers the most text from an index on, and
// where it ends. Afterwards, open says whether more text could change that.
func (s *search) longest(at int) (pattern string, end int) {
	s.open, s.pending = false, s.pending[:0]
	s.queue(progress{at: at, high: len(s.patterns)}, false)
	if len(s.seen) > 0 {
		s.seen = nil
	}
	for len(s.pending) > 0 {
		p := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		p = s.skipShared(p)
		if len(s.patterns[p.low]) == p.matched {
			if p.at > end {
				pattern, end = s.patterns[p.low], p.at
			}
			p.low++
		}
		if p.low < p.high {
			s.advance(p)
		}
	}
	return pattern, end
}

// skipShared passes over plain text on which the text and all remaining patterns agree.
func (s *search) skipShared(p progress) progress {
	first, last := s.patterns[p.low], s.patterns[p.high-1]
	for ; p.at < len(s.text) && p.matched < len(first); p.at, p.matched = p.at+1, p.matched+1 {
		if c := s.text[p.at]; c != first[p.matched] || c != last[p.matched] || marks[c] || c == '\n' || c == '\r' {
			break
		}
	}
	return p
}

// advance queues the ways in which a match can go on.
func (s *search) advance(p progress) {
	s.readings = s.read(s.readings[:0], p.at, layers)
	for _, r := range s.readings {
		next := p
		next.at = r.end
		// Base64 is often wrapped in lines.
		if p.matched >= keyLength && (r.is('\n') || r.is('\r')) && s.wraps(p) {
			s.queue(next, true)
		}
		for _, c := range r.bytes[:r.size] {
			next = s.narrow(next, c)
		}
		s.queue(next, len(s.pending) > 0 || s.seen != nil)
	}
}

// wraps reports whether a line break may be part of a wrapped line, and not one of many.
func (s *search) wraps(p progress) bool {
	const longestBreak = 2
	before := s.text[p.at-longestBreak : p.at]
	return before[0] != '\n' && before[0] != '\r' || before[1] != '\n' && before[1] != '\r'
}

// queue takes each state once where the search has branched, which keeps a run of backslashes cheap.
func (s *search) queue(p progress, branched bool) {
	if p.low == p.high {
		return
	}
	if branched {
		if s.seen[p] {
			return
		} else if s.seen == nil {
			s.seen = map[progress]bool{}
		}
		s.seen[p] = true
	}
	s.pending = append(s.pending, p)
}

// narrow keeps the patterns whose next byte is c.
func (s *search) narrow(p progress, c byte) progress {
	if p.matched == 0 && !s.starts[c] {
		return progress{}
	}
	left := s.patterns[p.low:p.high]
	from := sort.Search(len(left), func(i int) bool { return len(left[i]) > p.matched && left[i][p.matched] >= c })
	count := sort.Search(len(left)-from, func(i int) bool { return left[from+i][p.matched] > c })
	return progress{p.at, p.matched + 1, p.low + from, p.low + from + count}
}
