// Package osvtest is an OSV server on loopback, for tests and benchmarks.
package osvtest

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/osv"
	"sentinel/internal/python/manifest"
)

// pageSize is small, so that clients meet pages.
const pageSize = 20

// Server answers from the records that it has. Give its URL as the setting osv_url, and Close it.
type Server struct {
	*httptest.Server

	mu      sync.Mutex
	records map[string][]osv.Record // by package
	asked   []string
}

// New starts a server.
func New(records ...osv.Record) *Server {
	s := &Server{records: map[string][]osv.Record{}}
	s.Add(records...)
	s.Server = httptest.NewServer(osv.Handler(s.answer))
	return s
}

// Advisory makes a record of a flaw in every version of a package before fixed,
// or in all of them when fixed is empty.
func Advisory(id, name, fixed string, aliases ...string) osv.Record {
	events := []map[string]string{{"introduced": "0"}}
	if fixed != "" {
		events = append(events, map[string]string{"fixed": fixed})
	}
	return osv.Record{ID: id, Aliases: aliases, Summary: "A flaw in " + name, Affected: []osv.Affected{{
		Package: osv.Package{Name: name, Ecosystem: "PyPI"},
		Ranges:  []osv.Range{{Type: "ECOSYSTEM", Events: events}},
	}}}
}

// Add publishes more records.
func (s *Server) Add(records ...osv.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		seen := map[string]bool{}
		for _, a := range r.Affected {
			if name := manifest.Normalise(a.Package.Name); !seen[name] {
				seen[name], s.records[name] = true, append(s.records[name], r)
			}
		}
	}
}

// Load publishes every OSV file, YAML or JSON, below a folder such as the vulns of pypa/advisory-database.
func (s *Server) Load(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var record osv.Record
		if err := yaml.Unmarshal(content, &record); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		s.Add(record)
		return nil
	})
}

// Asked lists the queries so far, as "name==version".
func (s *Server) Asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func (s *Server) answer(query osv.Query) osv.Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := manifest.Normalise(query.Package.Name)
	s.asked = append(s.asked, name+"=="+query.Version)
	found := slices.DeleteFunc(slices.Clone(s.records[name]), func(r osv.Record) bool { return !r.Affects(name, query.Version) })
	first, _ := strconv.Atoi(query.PageToken)
	if found = found[min(max(first, 0), len(found)):]; len(found) > pageSize {
		return osv.Answer{Vulns: found[:pageSize], NextPageToken: strconv.Itoa(first + pageSize)}
	}
	return osv.Answer{Vulns: found}
}
