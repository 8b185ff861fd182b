package mask

import (
	"sentinel/internal/memo"
	"sentinel/internal/repo"
)

// places holds the secrets of files, by path and content.
type places map[string][]Secret

func placeKey(file repo.File) string { return file.Path + "\x00" + file.Hash }

func placesMemo(cacheDir string) memo.Entry {
	return memo.In(cacheDir, "secrets", memo.Build())
}

func loadPlaces(cacheDir string) (p places) {
	if !placesMemo(cacheDir).Load(&p, memo.Forever) {
		return nil
	}
	return p
}

func (p places) save(cacheDir string) { placesMemo(cacheDir).Save(p) }
