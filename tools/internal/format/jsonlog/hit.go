package jsonlog

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An export wraps each line of a log. A hit holds it under _source, or under fields with
// every value in a list. GitLab.com's shipper puts it under json. Either may nest the
// keys that have dots, or spell nested ones with dots.

// isExported reports whether an object is a hit or a hit's source.
func isExported(object Object) bool {
	return slices.ContainsFunc(object, func(f Field) bool {
		key := string(f.Key)
		return (key == "_source" || key == "json" || key == "meta" || key == "fields" && !object.Get("_index").Absent()) && f.Value[0] == '{' ||
			key == "@timestamp" && object.Get("time").Absent() || bytes.HasPrefix(f.Key, []byte("json."))
	})
}

// unwrap appends the line of the log that an exported object holds.
func unwrap(line []byte, object Object) []byte {
	if source, ok := object.Get("_source").Object(nil); ok {
		object = source
	} else if fields, ok := object.Get("fields").Object(nil); ok && !object.Get("_index").Absent() {
		object = fields
	}
	var own, shippers Object
	for _, f := range object {
		if inner, ok := f.Value.ifKey(f.Key, "json"); ok {
			own = append(own, inner...)
		} else if key, ok := bytes.CutPrefix(f.Key, []byte("json.")); ok {
			own = append(own, Field{key, f.Value})
		} else {
			shippers = append(shippers, f)
		}
	}
	if own == nil {
		own = shippers
	}
	record := make(Object, 0, len(own)+1)
	for _, f := range own {
		if meta, ok := f.Value.ifKey(f.Key, "meta"); ok {
			for _, m := range meta {
				record = append(record, Field{append([]byte("meta."), m.Key...), m.Value})
			}
		} else {
			record = record.with(bytes.TrimSuffix(f.Key, []byte(".keyword")), f.Value.unlisted())
		}
	}
	if stamp := shippers.Get("@timestamp"); record.Get("time").Absent() && stamp != nil {
		record = append(record, Field{[]byte("time"), stamp.unlisted()})
	}
	return record.appendTo(line)
}

// ifKey splits the value of a key, if that is the wanted one and an object.
func (v Value) ifKey(key []byte, wanted string) (Object, bool) {
	if string(key) != wanted {
		return nil, false
	}
	return v.Object(nil)
}

// unlisted returns the only value of a list, and any other value as it is.
func (v Value) unlisted() Value {
	if v[0] == '[' {
		start := skipSpace(v, 1)
		if end := scanValue(v, start, 0); end != invalid && skipSpace(v, end) == len(v)-1 {
			return v[start:end]
		}
	}
	return v
}

// with adds a field. One such as duration_s.sum joins the others of its observation in an object.
func (o Object) with(key []byte, value Value) Object {
	dot := bytes.Index(key, []byte("_s."))
	if dot < 0 {
		return append(o, Field{key, value})
	}
	name, observation := key[:dot+2], Object{{key[dot+3:], value}}
	for i := len(o) - 1; i >= 0; i-- {
		if bytes.Equal(o[i].Key, name) {
			earlier, _ := o[i].Value.Object(nil)
			o[i].Value = append(earlier, observation...).appendTo(nil)
			return o
		}
	}
	return append(o, Field{name, observation.appendTo(nil)})
}

func (o Object) appendTo(line []byte) []byte {
	line = append(line, '{')
	for i, f := range o {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(appendString(line, f.Key), ':'), f.Value...)
	}
	return append(line, '}')
}

func appendString(line, text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c == '"' || c == '\\' }) {
		return append(append(append(line, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(string(text)) // every string has a form in JSON
	return append(line, quoted...)
}
