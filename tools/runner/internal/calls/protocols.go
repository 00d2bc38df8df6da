package calls

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"

	"github.com/DataDog/go-sqllexer"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const longestRoute = 200

// read returns the calls in what a client sent. A protocol is recognised only if its
// messages fill the turn exactly, so that no part of a value is taken for a statement.
func read(sent []byte, whole bool, answer []byte, prepared *statements) []call {
	if route, is := httpRoute(sent); is {
		return []call{{artifact.KindCall, route}}
	}
	if whole {
		if calls, is := redisCommands(sent); is {
			return calls
		} else if messages, is := postgresMessages(sent); is {
			return postgresCalls(messages, prepared)
		} else if commands, is := mysqlCommands(sent); is {
			return mysqlCalls(commands, answer, prepared)
		}
	}
	return []call{{artifact.KindCall, artifact.CallUnread}}
}

var requestLine = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) (/[^?;# \r\n]*)[^ \r\n]* HTTP/1`)

func httpRoute(sent []byte) (string, bool) {
	line := requestLine.FindSubmatch(sent)
	if line == nil {
		return "", false
	}
	return shortened(string(line[1])+" "+summary.FoldPath(string(line[2])), longestRoute), true
}

var redisWord = regexp.MustCompile(`^[A-Za-z][A-Za-z._]{1,31}$`)

// redisCommands reads arrays of bulk strings, and keeps the first word of each.
func redisCommands(sent []byte) (calls []call, is bool) {
	header := func(mark byte) int {
		line, rest, ended := bytes.Cut(sent, []byte("\r\n"))
		if !ended || len(line) == 0 || line[0] != mark {
			return -1
		}
		n, err := strconv.Atoi(string(line[1:]))
		if sent = rest; err != nil {
			return -1
		}
		return n
	}
	for len(sent) > 0 {
		words := header('*')
		if words < 1 {
			return nil, false
		}
		for i := range words {
			length := header('$')
			if length < 0 || length > len(sent)-2 || i == 0 && !redisWord.Match(sent[:length]) {
				return nil, false
			} else if i == 0 {
				calls = append(calls, call{artifact.KindCall, strings.ToUpper(string(sent[:length]))})
			}
			sent = sent[length+2:]
		}
	}
	return calls, true
}

// message is one of a database's client: its type or command, and what follows that.
type message struct {
	kind byte
	body []byte
}

func postgresMessages(sent []byte) (messages []message, is bool) {
	const version3, specialRequest = 3, 1234
	if len(sent) >= 8 && int(binary.BigEndian.Uint32(sent)) == len(sent) {
		major := binary.BigEndian.Uint16(sent[4:])
		return nil, major == version3 || major == specialRequest // a connection's first message has no type
	}
	for len(sent) >= 5 && strings.IndexByte("QPBDECSHXFpdcf", sent[0]) >= 0 {
		length := int(binary.BigEndian.Uint32(sent[1:]))
		if length < 4 || length >= len(sent) {
			break
		}
		messages, sent = append(messages, message{sent[0], sent[5 : 1+length]}), sent[1+length:]
	}
	return messages, len(sent) == 0
}

func postgresCalls(messages []message, prepared *statements) (calls []call) {
	for _, m := range messages {
		first, rest, _ := bytes.Cut(m.body, []byte{0})
		second, _, _ := bytes.Cut(rest, []byte{0})
		switch m.kind {
		case 'Q':
			calls = append(calls, query(first, sqllexer.DBMSPostgres))
		case 'P': // the statement's name, and its text
			prepared.add(string(first), query(second, sqllexer.DBMSPostgres))
		case 'B': // the portal, and the statement's name
			calls = append(calls, prepared.find(string(second)))
		}
	}
	return calls
}

// mysqlCommands leaves out the packets that do not begin a command, as those of the login.
func mysqlCommands(sent []byte) (commands []message, is bool) {
	for len(sent) >= 4 {
		length := int(binary.LittleEndian.Uint32(sent) & 0xffffff)
		if length > len(sent)-4 {
			break
		} else if sent[3] == 0 && length > 0 {
			commands = append(commands, message{sent[4], sent[5 : 4+length]})
		}
		sent = sent[4+length:]
	}
	return commands, len(sent) == 0
}

func mysqlCalls(commands []message, answer []byte, prepared *statements) (calls []call) {
	const (
		comQuery, comPrepare, comExecute, comClose, comBulkExecute = 0x03, 0x16, 0x17, 0x19, 0xfa
		// MariaDB's clients may execute the latest statement before they know its id.
		latest = "\xff\xff\xff\xff"
	)
	for _, c := range commands {
		id := string(c.body[:min(len(c.body), 4)])
		switch c.kind {
		case comQuery:
			// MySQL 8 puts a count of attributes first. Their values would come before the text.
			if text := bytes.TrimPrefix(c.body, []byte{0, 1}); len(text) > 1 && text[1] == 1 {
				calls = append(calls, call{artifact.KindQuery, artifact.CallOther})
			} else {
				calls = append(calls, query(text, sqllexer.DBMSMySQL))
			}
		case comPrepare:
			statement := query(c.body, sqllexer.DBMSMySQL)
			if prepared.add(latest, statement); len(answer) >= 9 && answer[4] == 0 {
				prepared.add(string(answer[5:9]), statement)
			}
		case comExecute, comBulkExecute:
			calls = append(calls, prepared.find(id))
		case comClose:
			delete(*prepared, id)
		}
	}
	return calls
}
