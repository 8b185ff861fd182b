package main

import (
	"sentinel/web"
	"sentinel/web/dashboard"
)

// mountPages puts the pages on the server.
func mountPages(server *web.Server) { dashboard.Mount(server) }
