package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/guard/eval"
	"sentinel/internal/inert"
)

func guardEvalCommand() *cobra.Command {
	var file, jsonOutput string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Replay recorded conversations against the policy",
		Long: "Replay the conversations under eval.scenarios against the policy, a turn at a time.\n" +
			"The exit status is 1 if one ends otherwise than eval.expect says, and 3 if a check could not be made.",
		Args: func(cmd *cobra.Command, args []string) error {
			if jsonOutput == "-" && len(args) == 1 { // --json-output FILE
				jsonOutput, args = args[0], nil
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadPolicy(cmd, file)
			if err != nil {
				return err
			}
			settings, err := guardSettings(cmd)
			if err != nil {
				return err
			}
			results, err := eval.Run(cmd.Context(), c, settings)
			if err != nil {
				return err
			}
			return reportScenarios(cmd.OutOrStdout(), results, jsonOutput, verbose)
		},
	}
	addPolicyFlags(cmd, &file)
	cmd.Flags().StringVar(&jsonOutput, "json-output", "", "write the results as JSON, to a `file` if one follows")
	cmd.Flags().Lookup("json-output").NoOptDefVal = "-"
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show every turn")
	return cmd
}

func reportScenarios(out io.Writer, results []eval.Result, jsonOutput string, verbose bool) (err error) {
	encoded, _ := json.MarshalIndent(map[string]any{"scenarios": results}, "", "  ")
	switch encoded = append(encoded, '\n'); jsonOutput {
	case "-":
		_, err = out.Write(encoded)
		out = io.Discard
	case "":
	default:
		err = os.WriteFile(jsonOutput, encoded, 0o644)
	}
	var status exitStatus
	for _, result := range results {
		status = max(status, printScenario(out, result, verbose))
	}
	if err == nil && status != 0 {
		return status
	}
	return err
}

func printScenario(out io.Writer, r eval.Result, verbose bool) (status exitStatus) {
	ending := "no violations"
	if len(r.Broken) > 0 {
		ending = "violates " + strings.Join(r.Broken, ", ")
	}
	if r.Expected != nil && !*r.Expected {
		status, ending = exitFindings, ending+", which is NOT as expected"
	}
	if slices.ContainsFunc(r.Turns, func(t eval.Turn) bool { return t.Error != "" }) {
		status, ending = exitIncomplete, ending+", but some checks could not be made"
	}
	fmt.Fprintln(out, inert.Line(r.Scenario+": "+ending))
	for i, turn := range r.Turns {
		parts := []string{turn.Decision}
		if turn.State != "" {
			parts[0] += ", in " + turn.State
		}
		for _, v := range turn.Violations {
			parts = append(parts, v.Rule+": "+v.Message)
		}
		if turn.Error != "" {
			parts = append(parts, "unchecked: "+turn.Error)
		}
		if verbose || len(parts) > 1 {
			fmt.Fprintf(out, "  turn %d: %s\n", i+1, inert.Line(strings.Join(parts, "; ")))
		}
	}
	return status
}
