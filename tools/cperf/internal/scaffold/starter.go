package scaffold

import (
	"embed"
	"encoding/json"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"gopkg.in/yaml.v3"
)

//go:embed starter
var starterFiles embed.FS

// Whatever comes from the repository or a flag enters a starter file through one of these.
var starters = template.Must(template.New("").Funcs(template.FuncMap{
	"yaml":    yamlText,
	"compose": func(text string) string { return yamlText(strings.ReplaceAll(text, "$", "$$")) },
	"js":      jsValue,
}).ParseFS(starterFiles, "starter/*"))

func (d *Draft) add(name string, data any) {
	d.Files = append(d.Files, File{filepath.Join(d.Folder, name), render(path.Base(name), data)})
}

func render(name string, data any) string {
	var text strings.Builder
	if err := starters.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		panic(err) // a template does not fit its type
	}
	return text.String()
}

// yamlText returns a scalar on one line.
func yamlText(text string) string {
	quoted := strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
	encoded, err := yaml.Marshal(text)
	if plain := strings.TrimSuffix(string(encoded), "\n"); err == nil && `"`+plain+`"` == quoted && text != "<<" {
		return plain
	}
	return quoted
}

// jsValue returns a literal on one line, so it is also safe in a // comment.
func jsValue(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
