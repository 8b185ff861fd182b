package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"go.yaml.in/yaml/v3"
)

// Load reads the settings: the defaults, then the file, then the environment.
// The file is the one named, else SENTINEL_CONFIG's, else File if it exists.
func Load(file string) (Settings, error) {
	s := Default()
	if file == "" {
		file = os.Getenv("SENTINEL_CONFIG")
	}
	optional := file == ""
	if optional {
		file = File()
	}
	content, err := os.ReadFile(file)
	switch {
	case err == nil:
		if err := s.readFile(content); err != nil {
			return s, fmt.Errorf("%s: %w", file, err)
		}
	case !optional || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
		return s, fmt.Errorf("read the settings: %w", err)
	}
	if err := s.readEnvironment(); err != nil {
		return s, err
	}
	return s, s.settle()
}

// File is where the settings file is when none is named.
func File() string {
	dir, _ := os.UserConfigDir()
	return under(dir, filepath.Join("sentinel", "config.yml"))
}

func (s *Settings) readFile(content []byte) error {
	var file struct {
		Defaults yaml.Node      `yaml:"defaults"`
		Values   map[string]any `yaml:",inline"`
	}
	if err := yaml.Unmarshal(content, &file); err != nil {
		return plain(err)
	}
	if !file.Defaults.IsZero() {
		if err := s.Defaults.decode(&file.Defaults); err != nil {
			return err
		}
	}
	known := fields()
	for _, key := range slices.Sorted(maps.Keys(file.Values)) {
		if _, ok := known[key]; !ok {
			return fmt.Errorf("%q is not a setting: use one of %s", key, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		if err := s.set(key, file.Values[key]); err != nil {
			return fmt.Errorf("%s %w", key, err)
		}
	}
	return nil
}

func (s *Settings) readEnvironment() error {
	for key, field := range fields() {
		for _, name := range []string{field.Tag.Get("env"), "SENTINEL_" + strings.ToUpper(key)} {
			if value := strings.TrimSpace(os.Getenv(name)); value != "" {
				if err := s.set(key, value); err != nil {
					return fmt.Errorf("%s %w", name, err)
				}
			}
		}
	}
	return nil
}

// set never repeats the value in its error, since it may be a secret.
func (s *Settings) set(key string, value any) error {
	field := fields()[key]
	target := reflect.ValueOf(s).Elem().FieldByIndex(field.Index)
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: target.Addr().Interface(), TagName: "key", WeaklyTypedInput: true, ZeroFields: true,
		DecodeHook: mapstructure.ComposeDecodeHookFunc(
			mapstructure.TextUnmarshallerHookFunc(),
			mapstructure.StringToTimeDurationHookFunc(),
			mapstructure.StringToSliceHookFunc(","),
		),
	})
	if err != nil {
		return err
	}
	_, text := value.(string)
	if value != nil && (isDuration(field.Type) && !text || decoder.Decode(value) != nil) {
		return fmt.Errorf("must be %s", describe(field.Type))
	}
	return nil
}

func isDuration(t reflect.Type) bool { return t.String() == "time.Duration" }

func describe(t reflect.Type) string {
	switch {
	case isDuration(t):
		return "a duration, such as 90s or 10m"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		return "a whole number"
	case t.Kind() == reflect.Float64:
		return "a number, such as 0.50"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map:
		return "a mapping"
	}
	return "text"
}

// fields gives the settings by key.
func fields() map[string]reflect.StructField {
	byKey := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if key := field.Tag.Get("key"); key != "" && key != "-" && !field.Anonymous {
			byKey[key] = field
		}
	}
	return byKey
}

// settle makes the folders absolute and refuses negative amounts.
func (s *Settings) settle() error {
	for name, dir := range map[string]*string{"HOME": &s.Home, "CACHE": &s.Cache, "TOOLS": &s.Tools} {
		if *dir == "" {
			return fmt.Errorf("this user has no home folder: set HOME, or SENTINEL_%s", name)
		}
		absolute, err := filepath.Abs(*dir)
		if err != nil {
			return err
		}
		*dir = absolute
	}
	s.GitHubURL = strings.TrimRight(s.GitHubURL, "/")
	for key, field := range fields() {
		value := reflect.ValueOf(*s).FieldByIndex(field.Index)
		if value.CanInt() && value.Int() < 0 || value.CanFloat() && !(value.Float() >= 0) {
			return fmt.Errorf("the setting %s must be zero or more", key)
		}
	}
	return nil
}
