package access

import (
	"sentinel/internal/python/index"
	"sentinel/internal/python/routes"
)

// siblings groups handlers by their module, which is how applications group routes
// that serve one purpose. A handler with several routes counts by its most open one.
func siblings(table routes.Table) (groups []routes.Table) {
	var module *index.Module
	for _, r := range table {
		if r.Framework == routes.MCP || !r.Site.OK() {
			continue
		}
		if r.Handler.Module != module {
			module, groups = r.Handler.Module, append(groups, nil)
		}
		group := &groups[len(groups)-1]
		if i := len(*group) - 1; i < 0 || (*group)[i].Handler != r.Handler {
			*group = append(*group, r)
		} else if r.Access() < (*group)[i].Access() {
			(*group)[i] = r
		}
	}
	return groups
}
