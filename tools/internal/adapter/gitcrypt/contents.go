package gitcrypt

import (
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// everyday holds k6's own words, and those that fill any log. Masking a part of
// it would break the samples, or give the value away by where it is missing.
const everyday = `{"type":"Metric","data":{"name":"","contains":"default","thresholds":[],"submetrics":null},"metric":"Point","metadata":
http_reqs http_req_duration http_req_waiting http_req_failed http_req_blocked http_req_connecting http_req_tls_handshaking
http_req_sending http_req_receiving iteration_duration dropped_iterations data_sent data_received vus_max checks counter
grpc_req_duration ws_connecting ws_sessions ws_session_duration ws_msgs_sent ws_msgs_received expected_response error_code
scenario method status subproto tls_version tls1.3 ::setup ::teardown warmup warm-up http/1.1 http/2.0 delete options
http://localhost:8080/ https://localhost http://127.0.0.1 0.0.0.0 host.docker.internal application/json text/plain
production development staging testing enabled disabled required preferred warning verbose console stdout stderr
postgresql mariadb mongodb rabbitmq database service server client public private password username administrator
example.com service_account bearer performance-test cperf-out`

var (
	// assignment is a line of a dotenv, INI, TOML, YAML or JSON file.
	assignment = regexp.MustCompile(`^(?:export\s+|-\s+)?["']?([\w.-]+)["']?\s*(?:=|:\s|:$|":)\s*(.*)$`)
	quotedText = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)')`)
	// jsonMember could also be a stretch of a sample, whose quotes must stay.
	jsonMember  = regexp.MustCompile(`^[\[{ ]*"[^"]*"\s*(:|,?$)`)
	opensBlock  = regexp.MustCompile(`^(?:-\s+)?[\w.-]+\s*[:=]\s*[\[{|>]?$`)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^/\s]+)@`)
	sensitive   = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|pin`)
	plainWord   = regexp.MustCompile(`^[A-Za-z_/ -]+$`)
)

// finder collects the texts of one file that are to be masked.
type finder struct {
	scripts string
	texts   []string
}

// secretsIn returns a file's lines and values. scripts is the text of the
// unencrypted tests: their words name scenarios and tags, which samples need.
func secretsIn(file, content, scripts string) []string {
	f := &finder{scripts: scripts}
	if strings.ContainsRune(content, 0) {
		return []string{content}
	}
	name := filepath.Base(file)
	for line := range strings.Lines(content) {
		f.line(name, strings.TrimSpace(line))
	}
	switch strings.ToLower(filepath.Ext(file)) {
	case ".csv":
		f.table(content)
	case ".yml", ".yaml":
		f.yaml(content)
	default:
		f.json(content)
	}
	return f.texts
}

func (f *finder) add(name, text string) {
	text = strings.TrimSpace(text)
	switch {
	case !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
	case strings.Contains(lowerEveryday, strings.ToLower(text)):
	case !sensitive.MatchString(name) && plainWord.MatchString(text) && strings.Contains(f.scripts, text):
	default:
		f.texts = append(f.texts, text)
	}
	if match := urlPassword.FindStringSubmatch(text); match != nil {
		f.add("password", match[1])
	}
}

var lowerEveryday = strings.ToLower(everyday)

func (f *finder) line(file, line string) {
	if !jsonMember.MatchString(line) && !opensBlock.MatchString(line) {
		f.add(file, line)
	}
	match := assignment.FindStringSubmatch(line)
	if match == nil {
		f.addQuoted(file, strings.TrimSuffix(line, ","))
		return
	}
	name, value := match[1], match[2]
	if !f.addQuoted(name, value) && !jsonMember.MatchString(value) {
		bare, _, _ := strings.Cut(value, " #")
		f.add(name, value)
		f.add(name, strings.Trim(bare, `"', `))
	}
}

// addQuoted takes the string that a text begins with, as written and as meant.
func (f *finder) addQuoted(name, text string) bool {
	match := quotedText.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	f.add(name, match[1]+match[2])
	if meant, err := strconv.Unquote(match[0]); err == nil {
		f.add(name, meant)
	}
	return true
}

// table takes the cells of a CSV file, which is how scripts get their logins.
func (f *finder) table(content string) {
	reader := csv.NewReader(strings.NewReader(content))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	if first, _, _ := strings.Cut(content, "\n"); strings.Count(first, ";") > strings.Count(first, ",") {
		reader.Comma = ';'
	}
	rows, _ := reader.ReadAll() // the lines are masked in any case
	for _, row := range rows {
		for i, cell := range row {
			f.add(rows[0][min(i, len(rows[0])-1)], cell)
		}
	}
}

func (f *finder) json(content string) {
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	for {
		var document any
		if decoder.Decode(&document) != nil {
			return
		}
		f.jsonValue("", document)
	}
}

func (f *finder) jsonValue(name string, value any) {
	switch value := value.(type) {
	case string:
		f.add(name, value)
	case json.Number:
		f.add(name, value.String())
	case []any:
		for _, item := range value {
			f.jsonValue(name, item)
		}
	case map[string]any:
		for key, item := range value {
			f.jsonValue(key, item)
		}
	}
}

func (f *finder) yaml(content string) {
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return
		}
		f.yamlNode("", &document)
	}
}

func (f *finder) yamlNode(name string, node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		f.add(name, node.Value)
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			f.yamlNode(name, child)
		} else if i%2 == 1 {
			f.yamlNode(node.Content[i-1].Value, child)
		}
	}
}
