package calls

import (
	"regexp"
	"strings"
	"unique"

	"github.com/DataDog/go-sqllexer"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	longestStatement = 1000
	// mostPrepared bounds one connection's statements.
	mostPrepared = 512
	longestName  = 64
)

var (
	obfuscator = sqllexer.NewObfuscator(
		sqllexer.WithReplaceDigits(true), sqllexer.WithReplacePositionalParameter(true), sqllexer.WithReplaceBoolean(true), sqllexer.WithReplaceBindParameter(true),
	)
	normalizer = sqllexer.NewNormalizer(sqllexer.WithRemoveSpaceBetweenParentheses(true))
	// A mapper's list of columns would hide the rest of the statement.
	columns = regexp.MustCompile(`(?i)^SELECT [^()]{40,}? FROM `)
	// An insert of several rows is the same statement, however many they are.
	moreRows = regexp.MustCompile(`\(\?\)(, \(\?\))+`)
)

// query returns a statement's shape: without literals and comments, and with lists of values folded.
func query(text []byte, dialect sqllexer.DBMSType) call {
	shape, _, err := sqllexer.ObfuscateAndNormalize(string(text), obfuscator, normalizer, sqllexer.WithDBMS(dialect))
	if err != nil || shape == "" {
		return call{artifact.KindQuery, artifact.CallOther}
	}
	shape = moreRows.ReplaceAllString(columns.ReplaceAllString(shape, "SELECT … FROM "), "(?)")
	return call{artifact.KindQuery, unique.Make(shortened(shape, longestStatement)).Value()}
}

func shortened(text string, length int) string {
	if len(text) > length {
		text = text[:length] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// statements holds a connection's prepared ones, by name or id.
type statements map[string]call

func (s *statements) add(name string, statement call) {
	if *s == nil || len(*s) >= mostPrepared {
		*s = statements{}
	}
	(*s)[strings.Clone(name[:min(len(name), longestName)])] = statement
}

func (s *statements) find(name string) call {
	if statement, known := (*s)[name[:min(len(name), longestName)]]; known {
		return statement
	}
	return call{artifact.KindQuery, artifact.CallPrepared}
}
