package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

const (
	maxFileBytes = 1 << 20
	maxValues    = 10_000
)

// File is a hosts.json that has been checked, with its keys loaded.
type File struct {
	// Component is nil if the file names none.
	Component *Entry
	Load      []*Entry
}

// Entry is one machine of a File.
type Entry struct {
	artifact.Host
	// role is "component host" or "load host", and endpoint is host:port.
	role, endpoint string
	signer         ssh.Signer
	pinned         []ssh.PublicKey
	// keysAt is the place in the file to mend if the machine shows another key.
	keysAt cli.Problem
}

// String names the machine for people.
func (e *Entry) String() string {
	if e.Name == "" {
		return fmt.Sprintf("the %s %s", e.role, e.Address)
	}
	return fmt.Sprintf("the %s %s (%s)", e.role, e.Name, e.Address)
}

// reader gathers all that is wrong with one file.
type reader struct {
	path, home string
	text       []byte
	// lines holds where each value is, by a path such as /load_hosts/0/user.
	lines    map[string]int
	problems cli.Problems
}

// Read reads a hosts.json. Every error is bad input. home stands for ~ in a key's path.
func Read(path, home string) (*File, error) {
	const remedy = "give the hosts.json that gcp-provisioner wrote, or write one as docs/central.md#your-own-machines shows"
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, cli.Problem{File: path, Cause: err.Error(), Remedy: remedy}.Err()
	}
	if line, err := bounded.CheckJSON(text, maxValues); err != nil {
		return nil, cli.Problem{File: path, Line: line, Cause: err.Error(), Remedy: remedy}.Err()
	}
	r := &reader{path: path, home: home, text: text, lines: map[string]int{}}
	var hosts artifact.Hosts
	err = json.Unmarshal(text, &hosts)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, cli.Problem{File: path, Line: r.lineAt(syntax.Offset), Cause: "not valid JSON: " + err.Error(), Remedy: remedy}.Err()
	} else if hosts.SchemaVersion > artifact.SchemaVersion {
		return nil, artifact.Read(path, &hosts) // it refuses the version by name
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		cause := fmt.Sprintf("unexpected %s in %q", mismatch.Value, strings.TrimPrefix(mismatch.Field, "Header."))
		return nil, cli.Problem{File: path, Line: r.lineAt(mismatch.Offset), Cause: cause, Remedy: "write " + shapeOf(mismatch.Type) + " there"}.Err()
	}
	if r.walk(json.NewDecoder(bytes.NewReader(text)), ""); len(r.problems) > 0 {
		return nil, r.problems.Err()
	}

	file := &File{}
	if hosts.Component != nil {
		file.Component = r.entry(*hosts.Component, "component host", "/component_host")
	}
	for i, host := range hosts.Load {
		file.Load = append(file.Load, r.entry(host, "load host", "/load_hosts/"+strconv.Itoa(i)))
	}
	if len(file.Load) == 0 {
		r.problem("/load_hosts", "no machine is named to run k6", `list one under "load_hosts"; it may be the component's`)
	}
	return file, r.problems.Err()
}

func shapeOf(t reflect.Type) string {
	shapes := map[reflect.Kind]string{
		reflect.Slice: "a list in [ ]", reflect.String: "a text in quotes", reflect.Bool: "true or false", reflect.Int: "a whole number",
	}
	if shape, ok := shapes[t.Kind()]; ok {
		return shape
	}
	return "an object in { }"
}

func (r *reader) lineAt(offset int64) int {
	return 1 + bytes.Count(r.text[:min(offset, int64(len(r.text)))], []byte("\n"))
}

// at locates a value, or what should have held it.
func (r *reader) at(path string) cli.Problem {
	for path != "" && r.lines[path] == 0 {
		path = path[:strings.LastIndex(path, "/")]
	}
	return cli.Problem{File: r.path, Line: r.lines[path]}
}

func (r *reader) problem(path, cause, remedy string) {
	problem := r.at(path)
	problem.Cause, problem.Remedy = cause, remedy
	r.problems = append(r.problems, problem)
}

var hostPath = regexp.MustCompile(`^/(component_host|load_hosts/\d+)$`)

// walk notes the lines of a value that is known to be valid JSON, and checks its keys.
func (r *reader) walk(decoder *json.Decoder, path string) {
	token, _ := decoder.Token()
	r.lines[path] = r.lineAt(decoder.InputOffset())
	if _, nested := token.(json.Delim); !nested {
		return
	}
	var known []string
	if path == "" {
		known = keysOf[artifact.Hosts]()
	} else if hostPath.MatchString(path) {
		known = keysOf[artifact.Host]()
	}
	for i := 0; decoder.More(); i++ {
		key := strconv.Itoa(i)
		if token == json.Delim('{') {
			name, _ := decoder.Token()
			key = fmt.Sprintf("%.100s", name) // every path below repeats it
		}
		inner := path + "/" + key
		repeated := r.lines[inner] != 0
		r.walk(decoder, inner)
		if known != nil && !slices.Contains(known, key) {
			r.problem(inner, fmt.Sprintf("unknown key %q", key), spelling.Remedy(key, known))
		} else if known != nil && repeated {
			r.problem(inner, fmt.Sprintf("%q is given twice", key), "keep one")
		}
	}
	_, _ = decoder.Token()
}

func keysOf[T any]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *reader) entry(host artifact.Host, role, path string) *Entry {
	e := &Entry{Host: host, role: role, keysAt: r.at(path + "/host_keys")}
	var valid bool
	if e.endpoint, valid = endpointOf(host.Address); !valid {
		r.problem(path+"/address", fmt.Sprintf("the %s has the address %q", role, host.Address), `set "address" to host or host:port`)
	}
	if host.User == "" {
		r.problem(path+"/user", "the "+role+" has no user", `set "user" to an account that may use Docker`)
	}
	if _, err := netip.ParseAddr(host.InternalAddress); err != nil && host.InternalAddress != "" {
		r.problem(path+"/internal_address", fmt.Sprintf("%q is not an IP address", host.InternalAddress), "give the address without a port, and not a name")
	}
	e.signer = r.privateKey(host.KeyFile, path+"/key_file")
	for i, text := range host.HostKeys {
		// This also takes a line of ssh-keyscan, whose first word it reads as options.
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
			e.pinned = append(e.pinned, key)
		} else {
			r.problem(fmt.Sprintf("%s/host_keys/%d", path, i), "this is not a public key", "copy the line in the machine's /etc/ssh/ssh_host_ed25519_key.pub")
		}
	}
	return e
}

func endpointOf(address string) (endpoint string, valid bool) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "22"
	}
	_, notIP := netip.ParseAddr(host)
	_, err = strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && host != "" && (notIP == nil || !strings.ContainsAny(host, ":@/ "))
}

func (r *reader) privateKey(file, path string) ssh.Signer {
	const remedy = `set "key_file" to the path of a private SSH key, absolute or relative to this file`
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(r.home, rest)
	} else if file == "" || strings.Contains(file, "PRIVATE KEY") {
		r.problem(path, "no key file is named", remedy)
		return nil
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(r.path), file)
	}
	text, err := textfile.Read(file, maxFileBytes)
	if err != nil {
		r.problem(path, fmt.Sprintf("the key %s cannot be read: %v", file, err), remedy)
		return nil
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		r.problem(path, fmt.Sprintf("the key %s has a passphrase", file), `make one for cperf without: ssh-keygen -t ed25519 -N ""`)
	} else if err != nil {
		r.problem(path, fmt.Sprintf("%s is not a private key", file), remedy)
	}
	return signer
}
