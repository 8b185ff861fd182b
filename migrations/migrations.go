// Package migrations holds the service's schema, as goose migrations. A released
// migration is never edited: a change to the schema is a new file.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS
