package summary

import (
	"regexp"
	"slices"
	"strings"
)

// anyID stands for whatever tells one thing from another in a URL.
const anyID = "{id}"

// requestName gives a request the same name on both sides and for every id: its
// name tag, else its method and folded URL, without the variant's address. A bare
// stream's names stay as k6 wrote them.
func (r *reading) requestName(p protocol) string {
	if r.names[p] != "" {
		return r.names[p]
	}
	tag := r.Tags.Get("name")
	if len(tag) == 0 {
		tag = r.Tags.Get("url")
	}
	name := string(tag)
	if service := r.Tags.Get("service"); r.baseURL != "" && p == grpc && len(service) > 0 {
		if method := string(service) + "/" + string(r.Tags.Get("method")); strings.HasSuffix(name, method) {
			name = method
		}
	} else if r.baseURL != "" {
		name = nameOfURL(string(r.Tags.Get("method")), name, r.baseURL)
	}
	r.names[p] = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	return r.names[p]
}

var (
	urlParts = regexp.MustCompile(`(?i)^(http|ws)s?://(?:[^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*)`)
	loopback = regexp.MustCompile(`^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$`)
)

// nameOfURL leaves a name that is no URL as it is.
func nameOfURL(method, name, baseURL string) string {
	parts, base := urlParts.FindStringSubmatch(name), urlParts.FindStringSubmatch(baseURL)
	if parts == nil {
		return name
	}
	host, path, query := parts[2], parts[3], parts[4]
	switch {
	case base != nil && host == base[2]:
		if rest, below := strings.CutPrefix(path, base[3]); below && (rest == "" || rest[0] == '/') {
			path = rest
		}
		host = ""
	case loopback.MatchString(host):
		host = "localhost" // a port there may be another on each side
	}
	if strings.EqualFold(parts[1], "ws") {
		method = "WS"
	}
	return strings.TrimSpace(method + " " + host + FoldPath(path) + foldQuery(query))
}

// FoldPath replaces the ids in a URL's path.
func FoldPath(path string) string {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		segments[i] = foldSegment(segment)
	}
	return "/" + strings.Join(segments, "/")
}

var (
	extension = regexp.MustCompile(`\.[A-Za-z][A-Za-z0-9]{1,4}$`)
	// A word may hold a digit or two, as v2, oauth2, i18n and v1beta1 do.
	wordWithDigits = regexp.MustCompile(`^(v\d+(\.\d+)?([a-z]+\d*)?|([a-zA-Z]+[-_])*(oauth[12]?|s3|ec2|k8s|i18n|l10n|a11y|2fa|b2[bc]|e2e|p2p|utf-?8|base64|md5|sha\d+|ipv[46]|[23]d|v\d)([-_][a-zA-Z]+)*)$`)
	hexadecimal    = regexp.MustCompile(`^[a-fA-F-]{12,}$`)
)

// foldSegment folds what looks like an id: anything with a digit, an address, a
// hash, or a placeholder of k6's http.url.
func foldSegment(segment string) string {
	suffix := extension.FindString(segment)
	stem := strings.TrimSuffix(segment, suffix)
	switch {
	case strings.Contains(stem, "@"), strings.Contains(stem, "%40"):
		return anyID
	case strings.Contains(stem, "${}"), hexadecimal.MatchString(stem), strings.ContainsAny(stem, "0123456789") && !wordWithDigits.MatchString(stem):
		return anyID + suffix
	}
	return segment
}

// foldQuery keeps the keys, in order and once each.
func foldQuery(query string) string {
	var keys []string
	for pair := range strings.SplitSeq(query, "&") {
		if key, _, valued := strings.Cut(pair, "="); valued {
			keys = append(keys, key+"={}")
		} else if key != "" {
			keys = append(keys, foldSegment(key))
		}
	}
	if slices.Sort(keys); len(keys) == 0 {
		return ""
	}
	return "?" + strings.Join(slices.Compact(keys), "&")
}

// manyValues is how many different words at one place of a path make it an id's.
const manyValues = 30

var namedByURL = regexp.MustCompile(`^[A-Z]+ [^/ ]*/`)

// foldWords finds the ids that look like words, as user names and slugs do, by
// their number. It returns the name that each of the names goes by.
func foldWords(names []string) map[string]string {
	folded, paths, queries := map[string]string{}, map[string][]string{}, map[string]string{}
	for _, name := range names {
		if folded[name] = name; namedByURL.MatchString(name) {
			path, _, _ := strings.Cut(name, "?")
			paths[name], queries[name] = strings.Split(path, "/"), name[len(path):]
		}
	}
	for depth := 1; len(paths) > 0; depth++ {
		values := map[string]map[string]bool{}
		for _, segments := range paths {
			if parent := strings.Join(segments[:depth], "/"); values[parent] == nil {
				values[parent] = map[string]bool{segments[depth]: true}
			} else {
				values[parent][segments[depth]] = true
			}
		}
		for name, segments := range paths {
			if len(values[strings.Join(segments[:depth], "/")]) >= manyValues {
				segments[depth] = anyID
			}
			if len(segments) == depth+1 {
				folded[name] = strings.Join(segments, "/") + queries[name]
				delete(paths, name)
			}
		}
	}
	return folded
}
