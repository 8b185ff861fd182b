package config

import (
	"net/url"
	"reflect"
	"strings"
)

// Secrets lists the operator's own secrets, for masking: every setting whose key
// ends in key, token, secret, password or webhook, and the password of every URL.
func (s Settings) Secrets() []string {
	var secrets []string
	for key, field := range fields() {
		value, ok := reflect.ValueOf(s).FieldByIndex(field.Index).Interface().(string)
		if !ok || value == "" {
			continue
		}
		switch key[strings.LastIndex(key, "_")+1:] {
		case "key", "token", "secret", "password", "webhook":
			secrets = append(secrets, value)
		}
		if address, err := url.Parse(value); err == nil {
			if password, _ := address.User.Password(); password != "" {
				secrets = append(secrets, password)
			}
		}
	}
	return secrets
}
