package main

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sentinel/internal/toolchain"
)

// securityCodemods gives each of codemodder's that mends a weakness every CWE that a label might give
// that weakness, since its own reports name few. The others are not run: each parses every file anew.
func securityCodemods() map[string][]int {
	return map[string][]int{
		"django-debug-flag-on": {16, 215, 489}, "django-json-response-type": {79}, "django-session-cookie-secure-off": {614},
		"enable-jinja2-autoescape": {16, 79, 116}, "flask-enable-csrf-protection": {352}, "flask-json-response-type": {79},
		"harden-pickle-load": {502}, "harden-pyyaml": {502}, "harden-ruamel": {502}, "https-connection": {319},
		"jwt-decode-verify": {347}, "replace-flask-send-file": {22}, "requests-verify": {295},
		"safe-lxml-parser-defaults": {611}, "safe-lxml-parsing": {611}, "sandbox-process-creation": {78},
		"secure-flask-cookie": {16, 614, 1004}, "secure-flask-session-configuration": {16, 614, 1004}, "secure-random": {330, 338},
		"secure-tempfile": {377}, "sql-parameterization": {89}, "subprocess-shell-false": {78},
		"upgrade-sslcontext-minimum-version": {326, 327}, "upgrade-sslcontext-tls": {326, 327}, "url-sandbox": {918}, "use-defusedxml": {611},
	}
}

// codemodder runs on a copy, with no network, and gives each changed line as a fixed alarm.
func (b *bench) codemodder(ctx context.Context, dir string) ([]alarm, error) {
	bin, err := b.tools.Env(ctx, "codemodder", "codemodder==6.5.5", "setuptools<81")
	if err != nil {
		return nil, err
	}
	semgrep, err := b.tools.Path(ctx, toolchain.Semgrep)
	if err != nil {
		return nil, err
	}
	if dir, err = b.copyOf(ctx, dir); err != nil {
		return nil, err
	}
	output := filepath.Join(b.fresh(), "changes.json")
	include := "pixee:python/" + strings.Join(slices.Sorted(maps.Keys(securityCodemods())), ",pixee:python/")
	c := command{
		args: []string{"unshare", "--map-root-user", "--net", filepath.Join(bin, "codemodder"), dir, "--codemod-include", include, "--output", output},
		env:  []string{"PATH=" + filepath.Dir(semgrep) + ":" + os.Getenv("PATH"), "SEMGREP_SEND_METRICS=off", "SEMGREP_ENABLE_VERSION_CHECK=0"},
	}
	if _, err := c.run(ctx); err != nil {
		return nil, err
	}
	return changedLines(output)
}

func changedLines(codetf string) (lines []alarm, _ error) {
	content, err := os.ReadFile(codetf)
	if err != nil {
		return nil, err
	}
	var log struct {
		Results []struct {
			Codemod   string
			Changeset []struct {
				Path    string
				Changes []struct{ LineNumber int }
			}
		}
	}
	err = json.Unmarshal(content, &log)
	for _, result := range log.Results {
		cwes := securityCodemods()[path.Base(result.Codemod)]
		for _, file := range result.Changeset {
			for _, change := range file.Changes {
				lines = append(lines, alarm{file.Path, change.LineNumber, cwes, true})
			}
		}
	}
	return lines, err
}
