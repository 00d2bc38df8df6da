package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	headerName  = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	headerValue = regexp.MustCompile(`^[ -~]*$`)
)

// filling is a request whose parameters are being given their values.
type filling struct {
	inPath, headers map[string]string
	query           url.Values
	cookies         []string
	record          bool
}

// fill gives each required parameter its value. Of two with one name and place, the later counts.
func fill(path string, parameters []node) (Request, error) {
	distinct := map[string]node{}
	for _, parameter := range parameters {
		if parameter.value == nil {
			return Request{}, errors.New("the $ref of a parameter cannot be followed")
		}
		distinct[parameter.get("in").text()+" "+parameter.get("name").text()] = parameter
	}
	f := filling{inPath: map[string]string{}, headers: map[string]string{}, query: url.Values{}}
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		if parameter := distinct[key]; parameter.get("required").isTrue() || parameter.get("in").text() == "path" {
			if err := f.add(parameter); err != nil {
				return Request{}, err
			}
		}
	}
	return f.request(path)
}

func (f *filling) add(parameter node) error {
	name, in := parameter.get("name").text(), parameter.get("in").text()
	values, listed := sample(parameter, maxHops)
	if len(values) == 0 {
		return fmt.Errorf("%s has no example, default or enum", name)
	}
	style := cmp.Or(parameter.get("collectionFormat").text(), parameter.get("style").text())
	separator := map[string]string{"ssv": " ", "spaceDelimited": " ", "tsv": "\t", "pipes": "|", "pipeDelimited": "|"}[style]
	joined := strings.Join(values, cmp.Or(separator, ","))
	// Only Swagger gives a parameter a type of its own, and joins a list by default.
	repeats := style == "multi" || parameter.get("type").value == nil && separator == "" && parameter.get("explode").text() != "false"
	switch {
	case in == "path" && strings.Trim(joined, ".") != "" && style != "label" && style != "matrix":
		f.inPath["{"+name+"}"], f.record = url.PathEscape(joined), f.record || !listed
	case in == "query" && repeats:
		f.query[name] = values
	case in == "query":
		f.query.Set(name, joined)
	case in == "header" && headerName.MatchString(name) && headerValue.MatchString(joined) && !strings.EqualFold(name, "Authorization"):
		f.headers[name] = joined
	case in == "cookie" && headerName.MatchString(name):
		f.cookies = append(f.cookies, name+"="+url.PathEscape(joined))
	default:
		return fmt.Errorf("the %s parameter %s cannot be filled in", in, name)
	}
	return nil
}

func (f *filling) request(template string) (Request, error) {
	request := Request{Name: "GET " + template, Record: f.record}
	names := placeholder.FindAllString(template, -1)
	for i, literal := range placeholder.Split(template, -1) {
		request.Path += (&url.URL{Path: literal}).EscapedPath()
		if i == len(names) {
			break
		}
		if f.inPath[names[i]] == "" {
			return Request{}, fmt.Errorf("no parameter describes %s", names[i])
		}
		request.Path += f.inPath[names[i]]
	}
	if len(f.query) > 0 {
		request.Path += "?" + f.query.Encode()
	}
	if len(f.cookies) > 0 {
		f.headers["Cookie"] = strings.Join(f.cookies, "; ")
	}
	if len(f.headers) > 0 {
		request.Headers = f.headers
	}
	return request, nil
}

// sample returns the value that a parameter or a schema suggests, several for a
// list, and whether it has an enum.
func sample(n node, hops int) (values []string, listed bool) {
	if n.value == nil || hops == 0 {
		return nil, false
	}
	listed = n.get("enum").value != nil || n.get("schema", "enum").value != nil
	suggestions := []node{n.get("example"), n.get("x-example")}
	for _, name := range slices.Sorted(maps.Keys(n.get("examples").mapping())) {
		suggestions = append(suggestions, n.get("examples", name, "value"))
	}
	for _, suggestion := range slices.Concat(suggestions, n.get("examples").items(), []node{n.get("default"), n.get("const")}, n.get("enum").items()) {
		for _, item := range append(suggestion.items(), suggestion) {
			if item.text() != "" {
				values = append(values, item.text())
			}
		}
		if len(values) > 0 {
			return values, listed
		}
	}
	// One way down, so that schemas which refer to each other cost no more than the hops.
	for _, inner := range slices.Concat([]node{n.get("schema"), n.get("items")}, n.get("allOf").items(), n.get("oneOf").items(), n.get("anyOf").items()) {
		if inner.value != nil {
			return sample(inner, hops-1)
		}
	}
	return nil, false
}
