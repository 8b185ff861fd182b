package llm

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"sentinel/audit"
)

// rates are in US dollars a million tokens.
type rates struct{ input, cached, output float64 }

// price is a model's rates, and the dearer ones for a prompt of more than longPrompt tokens, if it has any.
type price struct{ usual, long rates }

const (
	longPrompt = 100_000
	// cacheWrite is what writing to a provider's prompt cache costs, as a multiple of plain input.
	cacheWrite = 1.25
	// residency is Anthropic's surcharge for a workspace that keeps its inference in the United States.
	residency = 1.1
)

// listPrice gives a provider's standard price. OpenAI's dearer rates begin at 272,000 tokens, which no prompt reaches.
func listPrice(model string) (price, bool) {
	usual, known := map[string]rates{
		"claude-haiku-4-5":  {1, 0.10, 5},
		"claude-haiku-5-5":  {0.10, 0.01, 0.50},
		"claude-sonnet-4-6": {3, 0.30, 15},
		"claude-sonnet-5":   {2, 0.20, 10},
		"claude-sonnet-5-5": {2, 0.10, 10},
		"claude-fable-5":    {10, 1, 50},
		"claude-fable-5-1":  {10, 0.25, 50},
		"claude-fable-5-2":  {8, 0.20, 40},
		"claude-opus-4-6":   {5, 0.50, 25},
		"claude-opus-4-7":   {5, 0.50, 25},
		"claude-opus-4-8":   {5, 0.50, 25},
		"claude-opus-5":     {5, 0.50, 25},
		"claude-opus-5-5":   {4, 0.20, 20},

		"gpt-4o":        {2.50, 1.25, 10},
		"gpt-4o-mini":   {0.15, 0.075, 0.60},
		"gpt-4.1":       {2, 0.50, 8},
		"gpt-4.1-mini":  {0.40, 0.10, 1.60},
		"gpt-5.2":       {1.75, 0.175, 14},
		"gpt-5.4":       {2.50, 0.25, 15},
		"gpt-5.4-mini":  {0.75, 0.075, 4.50},
		"gpt-5.5":       {5, 0.50, 30},
		"gpt-5.6":       {5, 0.50, 30},
		"gpt-5.6-sol":   {5, 0.50, 30},
		"gpt-5.6-terra": {2, 0.20, 12},
		"gpt-5.6-luna":  {0.20, 0.02, 1.20},
		"gpt-6-sol":     {2, 0.20, 10},
		"gpt-6-luna":    {0.10, 0.01, 0.50},
		"gpt-6-astra":   {10, 1, 50},
		"gpt-6.1-sol":   {2, 0.10, 10},
		"gpt-6.1-terra": {1, 0.05, 5},
		"gpt-6.2-sol":   {2, 0.10, 10},
		"gpt-6.2-astra": {8, 0.40, 40},

		"text-embedding-3-small": {0.02, 0.02, 0},
		"text-embedding-3-large": {0.13, 0.13, 0},
	}[model]
	long := map[string]rates{"claude-haiku-5-5": {0.50, 0.05, 2.50}}[model]
	return price{usual, long}, known
}

func (p price) at(inputTokens int) rates {
	if inputTokens > longPrompt {
		return cmp.Or(p.long, p.usual)
	}
	return p.usual
}

// priceOf prefers the operator's price, given under the model's name with or without its prefix.
func priceOf(given []string, name string, route Route) (p price, known bool, err error) {
	if route.Provider == OpenAI || route.Provider == Anthropic {
		p, known = listPrice(route.Model)
	}
	for _, entry := range given {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		model, both, _ := strings.Cut(entry, "=")
		in, out, _ := strings.Cut(both, "/")
		input, output := dollars(in), dollars(out)
		if math.IsNaN(input + output) {
			return p, false, fmt.Errorf("SENTINEL_MODEL_PRICES has %q: write model=input/output in dollars a million tokens, as in my-model=0.25/2", entry)
		}
		if model = strings.TrimSpace(model); strings.EqualFold(model, name) || strings.EqualFold(model, route.Model) {
			p, known = price{usual: rates{input, input, output}}, true
		}
	}
	return p, known, nil
}

// dollars is NaN for text that is no amount.
func dollars(text string) float64 {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err != nil || usd < 0 || math.IsInf(usd, 0) {
		return math.NaN()
	}
	return usd
}

// hiddenTokens covers the text that a provider adds to a request that has tools.
const hiddenTokens = 1000

// most bounds an attempt's cost: no token is shorter than a byte.
func (p price) most(requestBytes, maxTokens int) float64 {
	input := requestBytes + hiddenTokens
	r := p.at(input)
	return (float64(input)*r.input*cacheWrite + float64(maxTokens)*r.output) * residency / 1e6
}

// used reads the usage in either provider's response, and reports whether it has one.
func (p price) used(response []byte) (audit.Usage, bool) {
	usage := gjson.GetBytes(response, "usage")
	count := func(path string) int { return max(0, int(usage.Get(path).Int())) }
	read, written := count("cache_read_input_tokens"), count("cache_creation_input_tokens")
	input, output := count("input_tokens")+read+written, count("output_tokens")
	if usage.Get("input_tokens_details").Exists() {
		read, written = count("input_tokens_details.cached_tokens"), count("input_tokens_details.cache_write_tokens")
	} else if usage.Get("prompt_tokens").Exists() {
		read, written = count("prompt_tokens_details.cached_tokens"), count("prompt_tokens_details.cache_write_tokens")
		input = count("prompt_tokens")
		output = max(count("completion_tokens"), count("total_tokens")-input) // some leave reasoning out of the first
	}
	plain, r := max(0, input-read-written), p.at(input)
	cost := (float64(plain)+float64(written)*cacheWrite)*r.input + float64(read)*r.cached + float64(output)*r.output
	if usage.Get("inference_geo").Str == "us" {
		cost *= residency
	}
	return audit.Usage{Calls: 1, InputTokens: input, OutputTokens: output, CostUSD: cost / 1e6}, input > 0
}
