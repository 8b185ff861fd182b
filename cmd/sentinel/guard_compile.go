package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/guard/compile"
	"sentinel/guard/policy"
	"sentinel/internal/llm"
	"sentinel/internal/repo"
)

type guardCompileFlags struct {
	compile.Input
	output, model, baseURL, key string
	validate, debug, noDebug    bool
}

func guardCompileCommand() *cobra.Command {
	var f guardCompileFlags
	cmd := &cobra.Command{
		Use:     "compile POLICY",
		Short:   "Have a model turn a policy in plain language, or a file of it, into YAML",
		Example: `  sentinel guard compile "Verify the customer's identity before any refund"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Text, f.Engine, f.Unchecked = args[0], strings.ToLower(f.Engine), f.Unchecked || !f.validate
			if content, err := os.ReadFile(args[0]); err == nil {
				f.Text = repo.Text(content)
			}
			if !slices.Contains([]string{policy.FSM, policy.Judge, compile.Auto}, f.Engine) {
				return fmt.Errorf("--engine is %q: use fsm, judge or auto", f.Engine)
			}
			if strings.TrimSpace(f.Text) == "" {
				return errors.New("the policy is empty: say what the agent must and must not do")
			}
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.Engine, "engine", "e", compile.Auto, "fsm, judge or auto")
	flags.StringVarP(&f.output, "output", "o", "", "the file to write (default workflow.yaml or policy.yaml, numbered if that exists)")
	flags.StringVarP(&f.model, "model", "m", "", "the model (default SENTINEL_MODEL, or a cheap one whose API key is set)")
	flags.StringVarP(&f.Domain, "domain", "d", "", "what the agent is for, such as \"customer support\"")
	flags.BoolVar(&f.validate, "validate", true, "check that the result loads")
	flags.BoolVar(&f.Unchecked, "no-validate", false, "write the result even if it does not load")
	flags.StringVarP(&f.baseURL, "base-url", "b", "", "an OpenAI-compatible server")
	flags.StringVarP(&f.key, "api-key", "k", "", "the provider's key")
	flags.BoolVar(&f.debug, "debug", false, "show each call of the model")
	flags.BoolVar(&f.noDebug, "no-debug", false, "override --debug")
	return cmd
}

func (f guardCompileFlags) client(cmd *cobra.Command) (*llm.Client, error) {
	settings, err := guardSettings(cmd)
	if err != nil {
		return nil, err
	}
	m := settings.Models
	if f.baseURL != "" { // every model goes there, with no other provider's key
		m.OpenAIBaseURL, m.AnthropicBaseURL = f.baseURL, ""
		m.AnthropicKey, m.GeminiKey, m.GroqKey, m.TogetherKey, m.OpenRouterKey = "", "", "", "", ""
	}
	m.OpenAIKey = cmp.Or(f.key, m.OpenAIKey)
	if m.Model, m.FallbackModel = cmp.Or(f.model, llm.DefaultModel(m)), ""; m.Model == "" {
		return nil, errors.New("compiling needs a model: set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, or give --model")
	}
	if f.key != "" && m.OpenAIBaseURL == "" {
		m.AnthropicKey, m.GeminiKey, m.GroqKey, m.TogetherKey, m.OpenRouterKey = f.key, f.key, f.key, f.key, f.key
	}
	return llm.New(llm.Options{Settings: m, Uncapped: true})
}

func (f guardCompileFlags) run(cmd *cobra.Command) error {
	client, err := f.client(cmd)
	if err != nil {
		return err
	}
	ctx := audit.WithEvents(cmd.Context(), func(e audit.Event) {
		if f.debug && !f.noDebug {
			fmt.Fprintln(cmd.ErrOrStderr(), e.Name, e.Status, e.Usage.InputTokens, "tokens in,", e.Usage.OutputTokens, "out", e.Text)
		}
	})
	out, err := compile.Policy(ctx, client, f.Input)
	if err != nil {
		return err
	}
	printPolicyWarnings(cmd, out.Warnings)
	path := f.output
	if path == "" {
		path = unusedName(map[string]string{policy.FSM: "workflow", policy.Judge: "policy"}[out.Engine])
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, out.YAML, 0o644)); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Read it through, then put this in osentinel.yaml:\n\nengine: %s\npolicy: %[1]s\n", path, out.Engine)
	return nil
}

// unusedName names a YAML file that replaces none.
func unusedName(stem string) string {
	name := stem + ".yaml"
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d.yaml", stem, n)
	}
}
