package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/internal/inert"
	"sentinel/internal/servers"
	"sentinel/internal/store"
	"sentinel/service"
)

func searchCommand() *cobra.Command {
	var repository string
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "search TEXT...",
		Short:   "Search the code that the service has audited, by text and by meaning",
		Example: `  sentinel search where passwords are hashed --repo owner/name`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := serviceSettings(cmd)
			if err != nil {
				return err
			}
			if exists, err := hasService(cmd.Context(), settings); !exists {
				return cmp.Or(err, errNoService)
			}
			if limit < 1 || limit > store.MaxPageSize {
				return fmt.Errorf("--limit must be from 1 to %d", store.MaxPageSize)
			}
			return withService(cmd.Context(), settings, func(svc *service.Service, _ *servers.Servers) error {
				hits, err := searchIn(cmd.Context(), svc, repository, store.Query{Text: strings.Join(args, " "), Limit: limit})
				if err != nil {
					return err
				}
				if asJSON {
					return json.NewEncoder(cmd.OutOrStdout()).Encode(hits)
				}
				if len(hits) == 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), "Nothing in the audited repositories matches.")
				}
				printHits(cmd.OutOrStdout(), hits)
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&repository, "repo", "", "search only this `owner/name` or folder")
	cmd.Flags().IntVar(&limit, "limit", 10, "how many results to show")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func searchIn(ctx context.Context, svc *service.Service, name string, query store.Query) ([]store.Hit, error) {
	if name != "" {
		r, err := svc.Store.RepositoryNamed(ctx, store.Everything(), name)
		if folder, _ := filepath.Abs(name); errors.Is(err, store.ErrNotFound) {
			r, err = svc.Store.RepositoryNamed(ctx, store.Everything(), folder)
		}
		if err != nil {
			return nil, fmt.Errorf("the repository %.200q was %w: submit it for an audit first", name, err)
		}
		query.RepositoryID = r.ID
	}
	return svc.Search(ctx, store.Everything(), query)
}

func printHits(out io.Writer, hits []store.Hit) {
	const shown = 4
	for _, hit := range hits {
		fmt.Fprintln(out, inert.Line(fmt.Sprintf("%s %s:%d %s", hit.Repository, hit.File, hit.FirstLine, hit.Symbol)))
		lines := strings.Split(strings.TrimRight(hit.Text, "\r\n"), "\n")
		for _, line := range lines[:min(len(lines), shown)] {
			fmt.Fprintln(out, "    "+inert.Clip(inert.Terminal(strings.TrimRight(line, "\r")), 160))
		}
		fmt.Fprintln(out)
	}
}
