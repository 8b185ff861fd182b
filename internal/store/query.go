package store

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Scope is the set of repositories that someone may see. The zero value holds none.
type Scope struct {
	All          bool
	Repositories []int64
}

// Everything is the scope of an admin, and of the service itself.
func Everything() Scope { return Scope{All: true} }

// ids is the argument for visible: null for every repository.
func (s Scope) ids() []int64 {
	if s.All {
		return nil
	}
	return append([]int64{}, s.Repositories...)
}

// visible is the condition that the column names a repository in the scope, whose ids are $1.
func visible(column string) string { return ` ($1::bigint[] IS NULL OR ` + column + ` = ANY($1)) ` }

// Page selects part of a list.
type Page struct{ Number, Size int } // from 1

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 200
)

func (p Page) limit() int {
	if p.Size <= 0 {
		return DefaultPageSize
	}
	return min(p.Size, MaxPageSize)
}

func (p Page) offset() int { return (min(max(p.Number, 1), 1<<24) - 1) * p.limit() }

// List is one page of a list.
type List[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"` // on all pages
}

// querier is the pool or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// all reads rows into structs, by the columns' names.
func all[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, storable(args)...) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[T])
}

// one reads a row into a struct, or returns ErrNotFound.
func one[T any](ctx context.Context, q querier, sql string, args ...any) (T, error) {
	return first(all[T](ctx, q, sql, args...))
}

// column reads rows of one column.
func column[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, storable(args)...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// value reads one column of one row, or returns ErrNotFound.
func value[T any](ctx context.Context, q querier, sql string, args ...any) (T, error) {
	return first(column[T](ctx, q, sql, args...))
}

func first[T any](rows []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

func exec(ctx context.Context, q querier, sql string, args ...any) error {
	_, err := q.Exec(ctx, sql, storable(args)...)
	return err
}

// changed runs a statement, and reports whether it touched a row.
func changed(ctx context.Context, q querier, sql string, args ...any) (bool, error) {
	tag, err := q.Exec(ctx, sql, storable(args)...)
	return tag.RowsAffected() > 0, err
}

func (s *Store) tx(ctx context.Context, do func(tx pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, do)
}

// storable mends the strings among args that Postgres would refuse.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = clean(text)
		}
	}
	return args
}

func clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// containing is the LIKE pattern of any text that contains this one.
func containing(text string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(clean(text)) + "%"
}

// Unavailable reports an error that comes of Postgres being away or busy, so that trying again may help.
func Unavailable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		class := refusal.Code[:2] // connection, transaction state, rollback, resources, operator
		return class == "08" || class == "25" || class == "40" || class == "53" || class == "57"
	}
	// Not net.Error, which a file's error satisfies too.
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	late := errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err)
	return network || connecting || late || pgconn.SafeToRetry(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// DiskFull reports an error that comes of Postgres having no room to write.
func DiskFull(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "53100"
}
