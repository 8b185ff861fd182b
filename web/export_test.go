package web

import (
	"maps"
	"slices"
)

// Routes lists the patterns below /api.
func (s *Server) Routes() []string { return slices.Sorted(maps.Keys(s.routes())) }
