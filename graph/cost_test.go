package graph

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"sentinel/audit"
	"sentinel/internal/brakes"
	"sentinel/internal/config"
	"sentinel/internal/llm"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/repo"
	"sentinel/internal/toolchain"
)

// BenchmarkCost reports what an audit sends to a model and pays for it at list
// price, cold and on repeat. The prompts and the tools' results are real. The
// model is the script diligent, a token is four bytes, and there is no thinking,
// so a real model costs more. The server has Anthropic's prompt cache, and not OpenAI's.
func BenchmarkCost(b *testing.B) {
	material := os.Getenv("SENTINEL_BENCH_MATERIAL")
	if material == "" {
		b.Fatal("set SENTINEL_BENCH_MATERIAL to the folder that holds dvpwa")
	}
	for _, app := range []string{filepath.Join("..", "examples", "bookshop"), filepath.Join(material, "dvpwa")} {
		cache := b.TempDir()
		for _, model := range []string{"claude-sonnet-5", "gpt-5.4-mini"} {
			b.Run(filepath.Base(app)+"/"+model, func(b *testing.B) {
				settings := config.Default()
				settings.Home, settings.Models = b.TempDir(), llmtest.New(b, diligent).Settings()
				settings.Model = model
				var cold, repeat audit.Usage
				for b.Loop() {
					answers := llm.DiskCache(b.TempDir())
					cold, repeat = usageOf(b, app, settings, cache, answers), usageOf(b, app, settings, cache, answers)
				}
				for prefix, u := range map[string]audit.Usage{"cold": cold, "repeat": repeat} {
					b.ReportMetric(float64(u.Calls), prefix+"-calls")
					b.ReportMetric(float64(u.InputTokens), prefix+"-tokens-in")
					b.ReportMetric(float64(u.OutputTokens), prefix+"-tokens-out")
					b.ReportMetric(u.CostUSD, prefix+"-USD")
				}
			})
		}
	}
}

func usageOf(b *testing.B, app string, settings config.Settings, cache string, answers llm.Cache) audit.Usage {
	g := Graph{
		Job:      Job{Only: []audit.CheckName{audit.CheckFlow, audit.CheckSecrets, audit.CheckQuality, audit.CheckTests}},
		Settings: settings, Source: repo.Folder(app), CacheDir: cache, Answers: answers,
		Tools: toolchain.New(settings.Tools, false), Switch: brakes.FileSwitch(settings.Home),
	}
	state, err := g.Run(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	r := state.Report()
	if !r.Complete {
		b.Fatalf("the audit is incomplete: %+v", r.Checks)
	}
	return r.Usage
}

// diligent reads one file and makes one search in each conversation that allows it. It then
// confirms every candidate, finds nothing, and declines to write a patch.
func diligent(r llmtest.Request) llmtest.Reply {
	const words = "A sentence of the usual length, which says who can reach this code and what is checked on the way."
	brief := r.Messages[1].Content
	switch {
	case slices.Contains(r.Tools, "patch"):
		return llmtest.Call("patch", object{"title": "None", "summary": words, "edits": []object{}})
	case len(r.Tools) == 1:
	case r.Turn() == 0:
		return llmtest.Call("read_file", object{"path": regexp.MustCompile(`(?m)^(.+), of \d+ lines`).FindStringSubmatch(brief)[1]})
	case r.Turn() == 1:
		return llmtest.Call("search", object{"text": "session"})
	}
	var verdicts []object
	for _, label := range regexp.MustCompile(`(?m)^c\d+\b`).FindAllString(brief, -1) {
		verdicts = append(verdicts, object{"candidate": label, "verdict": "real", "reason": words})
	}
	report := object{"summary": words, "checks": llmtest.Checks(r), "verdicts": verdicts}
	return llmtest.Call("report", report)
}
