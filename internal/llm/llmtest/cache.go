package llmtest

import (
	"crypto/sha256"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// shortestCached is the least number of tokens that Anthropic caches for Sonnet.
const shortestCached = 1024

// promptCache is Anthropic's: it holds the hash of each prefix that ended at a marked block.
type promptCache map[string]bool

// cacheUse counts a request's tokens that came from the cache, and those that went into it.
type cacheUse struct{ read, written int }

func (cache promptCache) use(body []byte) (u cacheUse) {
	list := func(path string) []gjson.Result { return gjson.GetBytes(body, path).Array() }
	hash, size, known := sha256.New(), 0, 0
	for _, block := range slices.Concat(list("model"), list("tools"), list("system"), list("messages.#.content|@flatten")) {
		plain, _ := sjson.Delete(block.Raw, "cache_control")
		hash.Write([]byte(plain))
		size += len(plain)
		prefix, tokens := string(hash.Sum(nil)), size/4
		if cache[prefix] {
			known = tokens
		}
		if block.Get("cache_control").Exists() && tokens >= shortestCached {
			cache[prefix], u = true, cacheUse{known, tokens - known}
		}
	}
	return u
}
