package service_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/sandbox"
	"sentinel/internal/servers/serverstest"
	"sentinel/web/webtest"
)

var pair serverstest.Pair

func TestMain(m *testing.M) {
	sandbox.Main()
	slog.SetLogLoggerLevel(slog.LevelWarn)
	defer pair.Close()
	m.Run()
}

// install puts the App on a repository, and waits for the first audit.
func install(s *webtest.Service, r *githubtest.Repo) (installation int64, first webtest.Audit) {
	s.CreateApp("acme")
	installation = s.GitHub.Install(r)
	return installation, s.AwaitCommit(r.FullName(), r.Head("main"))
}

func push(s *webtest.Service, r *githubtest.Repo, files map[string]string) webtest.Audit {
	return s.AwaitCommit(r.FullName(), r.Push("main", files))
}

// prsOn lists the PRs that change the file.
func prsOn(r *githubtest.Repo, file string) []githubtest.PR {
	return slices.DeleteFunc(r.PRs(), func(pr githubtest.PR) bool { return !strings.Contains(pr.Body, file) })
}

func redisOf(t *testing.T, s *webtest.Service) *redis.Client {
	options, err := redis.ParseURL(s.Server.Settings.RedisURL)
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}
