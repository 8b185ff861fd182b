package main

import (
	"net/http"

	"sentinel/web"
)

// mountPages puts the pages on the server.
func mountPages(server *web.Server) {
	server.Mount(http.RedirectHandler("/api/status", http.StatusSeeOther))
}
