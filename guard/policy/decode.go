package policy

import (
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// reader decodes YAML into tagged structs, and gathers every fault with its line.
//
// A field's tags: key lists its names; of lists the words that it may hold;
// range bounds a number. A field of type Place gets the struct's own, and a
// struct's setDefaults method runs before it is filled.
type reader struct {
	faults   []error
	warnings []string
	closed   bool // some engine's policy has fail_open off
	patterns int
	timeout  Seconds // the longest that a policy allows for a check
}

const maxFaults = 20

func (r *reader) fail(at Place, format string, args ...any) {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, at.Errorf(format, args...))
	}
}

func (r *reader) warn(at Place, format string, args ...any) {
	if len(r.warnings) < maxFaults {
		r.warnings = append(r.warnings, at.Errorf(format, args...).Error())
	}
}

func (r *reader) err() error { return errors.Join(r.faults...) }

func (r *reader) decode(raw Raw, name string, into any) {
	r.value(raw, name, "", reflect.ValueOf(into).Elem())
}

func normalKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

func (r *reader) value(raw Raw, name string, tag reflect.StructTag, v reflect.Value) {
	_, text := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case raw.empty():
	case v.Type() == reflect.TypeFor[Raw]():
		v.Set(reflect.ValueOf(raw))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.value(raw, name, tag, v.Elem())
	case v.Kind() == reflect.Slice:
		items := raw.items()
		if raw.node.Line == fromVariable && raw.is(yaml.ScalarNode) && v.Type().Elem().Kind() == reflect.String {
			items = raw.split()
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			r.value(item, name, tag, v.Index(i))
		}
	case text || v.Kind() != reflect.Struct && v.Kind() != reflect.Map:
		r.scalar(raw, name, tag, v)
	case !raw.is(yaml.MappingNode):
		r.fail(raw.at(), "%s must hold `key: value` pairs", name)
	case v.Kind() == reflect.Struct:
		r.fields(raw, name, v)
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for key, value := range raw.pairs() {
			item := reflect.New(v.Type().Elem()).Elem()
			r.value(value, key.node.Value, tag, item)
			v.SetMapIndex(reflect.ValueOf(key.node.Value), item)
		}
	}
}

func (r *reader) fields(raw Raw, name string, v reflect.Value) {
	if s, ok := v.Addr().Interface().(interface{ setDefaults() }); ok && v.IsZero() {
		s.setDefaults()
	}
	if at := v.FieldByName("At"); at.IsValid() {
		at.Set(reflect.ValueOf(raw.at()))
	}
	fields, given := reflect.VisibleFields(v.Type()), map[string]bool{}
	for key, value := range raw.pairs() {
		word := normalKey(key.node.Value)
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return slices.Contains(strings.Fields(f.Tag.Get("key")), word) })
		switch {
		case i < 0:
			r.warn(key.at(), "%.60q is not a key of %s, and is ignored", key.node.Value, name)
		case given[word]:
			r.fail(key.at(), "%s is given twice: keep one", word)
		default:
			given[word] = true
			r.value(value, word, fields[i].Tag, v.FieldByIndex(fields[i].Index))
		}
	}
}

// scalar repeats no free text in its errors, since that may be a secret.
func (r *reader) scalar(raw Raw, name string, tag reflect.StructTag, v reflect.Value) {
	text := strings.TrimSpace(raw.node.Value)
	target, parses := v.Addr().Interface().(encoding.TextUnmarshaler)
	if _, costly := target.(*Pattern); costly {
		if r.patterns++; r.patterns == maxPatterns+1 {
			r.fail(raw.at(), "the policy has over %d patterns: join some with |", maxPatterns)
		}
		if r.patterns > maxPatterns {
			return
		}
	}
	switch words := strings.Fields(tag.Get("of")); {
	case v.Kind() == reflect.Interface:
		if err := raw.node.Decode(v.Addr().Interface()); err != nil {
			r.fail(raw.at(), "%s: %v", name, err)
		}
	case !raw.is(yaml.ScalarNode):
		r.fail(raw.at(), "%s must be a single value: put it in quotes if it holds a colon or starts with a bracket", name)
	case parses:
		if err := target.UnmarshalText([]byte(raw.node.Value)); err != nil {
			r.fail(raw.at(), "%s: %v", name, err)
		}
	case v.Kind() == reflect.Bool:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on", "0", "1"}, strings.ToLower(text))
		if v.SetBool(i%2 == 1); i < 0 {
			r.fail(raw.at(), "%s must be true or false", name)
		}
	case v.Kind() != reflect.String:
		r.number(raw.at(), name, text, tag, v)
	case len(words) == 0:
		v.SetString(text)
	case slices.Contains(words, normalKey(text)):
		v.SetString(normalKey(text))
	default:
		r.fail(raw.at(), "%s is %.60q: use one of %s", name, text, strings.Join(words, ", "))
	}
}

func (r *reader) number(at Place, name, text string, tag reflect.StructTag, v reflect.Value) {
	low, high := 0.0, 1e9
	if from, to, ok := strings.Cut(tag.Get("range"), " "); ok {
		low, _ = strconv.ParseFloat(from, 64)
		high, _ = strconv.ParseFloat(to, 64)
	}
	n, err := strconv.ParseFloat(text, 64)
	switch inRange := low <= n && n <= high; {
	case err != nil || !inRange:
		r.fail(at, "%s must be a number from %.0f to %.0f", name, low, high)
	case v.CanFloat():
		v.SetFloat(n)
	case n != float64(int64(n)):
		r.fail(at, "%s must be a whole number", name)
	default:
		v.SetInt(int64(n))
	}
}
