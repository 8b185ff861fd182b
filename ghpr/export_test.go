package ghpr

import "github.com/google/go-github/v60/github"

// API lets a test send what the package itself never would.
func (r *Repo) API() *github.Client { return r.api }
