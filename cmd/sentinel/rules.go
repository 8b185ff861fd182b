package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/audit"
	"sentinel/graph"
	"sentinel/internal/report"
)

func rulesCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "rules [RULE...]",
		Short: "List the rules, or explain some",
		ValidArgsFunction: func(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
			for _, rule := range graph.Catalogue() {
				ids = append(ids, rule.ID+"\t"+rule.Title)
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			rules, err := rulesNamed(args)
			if err != nil {
				return err
			}
			if format != "text" && format != "json" {
				return fmt.Errorf("--format: %q is not a format: use text or json", format)
			}
			return report.WriteRules(cmd.OutOrStdout(), report.Format(format), rules, len(args) > 0)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	return cmd
}

func rulesNamed(ids []string) (rules []audit.Rule, _ error) {
	catalogue := graph.Catalogue()
	if len(ids) == 0 {
		return catalogue, nil
	}
	for _, id := range ids {
		i := slices.IndexFunc(catalogue, func(rule audit.Rule) bool { return strings.EqualFold(rule.ID, id) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not a rule: `sentinel rules` lists them", id)
		}
		rules = append(rules, catalogue[i])
	}
	return rules, nil
}
