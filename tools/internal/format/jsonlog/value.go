package jsonlog

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"
)

// Object is a JSON object's fields, in the order written.
type Object []Field

// Field is one member of an object. Its Key is decoded, and its Value is not.
type Field struct {
	Key   []byte
	Value Value
}

// Get returns the last value of a key, or nil.
func (o Object) Get(key string) Value {
	for i := len(o) - 1; i >= 0; i-- {
		if string(o[i].Key) == key {
			return o[i].Value
		}
	}
	return nil
}

// Value is the JSON text of one value. A missing one is nil, on which all methods work.
type Value []byte

// Absent reports whether the value is missing or null.
func (v Value) Absent() bool { return len(v) == 0 || v[0] == 'n' }

// Number returns a finite number. Log shippers turn numbers into strings, so one in quotes counts.
func (v Value) Number() (float64, bool) {
	if len(v) == 0 || v[0] == '{' {
		return 0, false
	}
	if number, ok := decimal(v); ok {
		return number, true
	}
	number, err := strconv.ParseFloat(string(v.Text()), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// Text returns a string's content, and any other value as it is written. Null is empty.
func (v Value) Text() []byte {
	switch {
	case v.Absent():
		return nil
	case v[0] != '"':
		return v
	}
	if content := v[1 : len(v)-1]; bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content) {
		return content
	}
	var text string
	_ = json.Unmarshal(v, &text) // its syntax has been checked
	return []byte(text)
}

// Object splits an object into its fields, in the room of an Object that is no longer needed.
func (v Value) Object(room Object) (Object, bool) {
	fields := room[:0]
	if len(v) == 0 || v[0] != '{' {
		return fields, false
	}
	end := scanObject(v, 0, 0, &fields)
	return fields, end == len(v)
}

// Member returns the value of a key of letters in an object, or nil. In an object
// without escapes or inner objects, it finds the key without a second scan.
func (v Value) Member(key string) Value {
	if len(v) == 0 || v[0] != '{' {
		return nil
	}
	if bytes.IndexByte(v[1:], '{') >= 0 || bytes.IndexByte(v, '\\') >= 0 {
		fields, _ := v.Object(nil)
		return fields.Get(key)
	}
	var last Value
	for i := 1; ; {
		next := bytes.IndexByte(v[i:], key[0])
		if next < 0 {
			return last
		}
		start := i + next
		if end := start + len(key); v[start-1] == '"' && at(v, end) == '"' && string(v[start:end]) == key {
			if colon := skipSpace(v, end+1); at(v, colon) == ':' {
				from := skipSpace(v, colon+1)
				last = v[from:scanValue(v, from, 0)]
			}
		}
		i = start + 1
	}
}
