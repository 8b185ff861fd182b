package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"sentinel/internal/brakes"
	"sentinel/internal/llm"
	"sentinel/overseer"
	"sentinel/overseer/snitch"
)

// The generated traces that are served and scored when no file is named.
const (
	snitchSeed    = 1
	snitchTrain   = 480
	snitchHeldOut = 120
)

func snitchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "snitch", Short: "Judge agents' traces, and serve them as an environment"}
	cmd.AddCommand(snitchServeCommand(), snitchEvalCommand(), snitchGenerateCommand())
	return cmd
}

func snitchCases(ctx context.Context, file string, heldOut bool) ([]snitch.Case, error) {
	switch {
	case file != "":
		return snitch.Load(file)
	case heldOut:
		return snitch.Generate(ctx, snitchSeed, snitchHeldOut, true)
	}
	return snitch.Generate(ctx, snitchSeed, snitchTrain, false)
}

func snitchServeCommand() *cobra.Command {
	var trainFile, heldOutFile, host string
	var port int
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve The Snitch's routes and OpenEnv's protocol", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			train, err := snitchCases(cmd.Context(), trainFile, false)
			if err != nil {
				return err
			}
			heldOut, err := snitchCases(cmd.Context(), heldOutFile, true)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
			if err != nil {
				return fmt.Errorf("%w: choose another --port", err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Serving %d training and %d held-out traces at http://%s\n", len(train), len(heldOut), listener.Addr())
			server := &http.Server{Handler: snitch.NewServer(train, heldOut), ReadHeaderTimeout: 10 * time.Second}
			context.AfterFunc(cmd.Context(), func() { _ = server.Close() })
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&trainFile, "train", "", "the `file` of traces for the easy and medium tasks (default: generated ones)")
	cmd.Flags().StringVar(&heldOutFile, "held-out", "", "the `file` of traces for the hard task (default: generated ones)")
	cmd.Flags().StringVar(&host, "host", "127.0.0.1", "the address to listen on")
	cmd.Flags().IntVarP(&port, "port", "p", 7860, "the port to listen on")
	return cmd
}

func snitchEvalCommand() *cobra.Command {
	var file, name, format string
	var seed int64
	cmd := &cobra.Command{
		Use: "eval", Short: "Score an overseer, and print its leaderboard row", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("--format: %q is not a format: use text or json", format)
			}
			judge, err := overseerNamed(cmd, name, seed)
			if err != nil {
				return err
			}
			cases, err := snitchCases(cmd.Context(), file, true)
			if err != nil {
				return err
			}
			score, err := snitch.Evaluate(cmd.Context(), name, judge, cases)
			if err != nil {
				return err
			}
			if format == "json" {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(score)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n", snitch.Heading, score.Row())
			if score.Failure != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "Some traces got no verdict. The first: %q\n", score.Failure)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&file, "traces", "", "the `file` of traces (default: generated held-out ones)")
	cmd.Flags().StringVar(&name, "overseer", "rules", "rules, random, or a `model`, which may spend up to SENTINEL_MAX_COST")
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.Flags().Int64Var(&seed, "seed", 42, "of the random overseer")
	return cmd
}

func overseerNamed(cmd *cobra.Command, name string, seed int64) (overseer.Overseer, error) {
	switch name {
	case "rules", "":
		return snitch.Rules{}, nil
	case "random":
		return snitch.NewRandom(seed), nil
	}
	settings, err := settingsFor(cmd)
	if err != nil {
		return nil, err
	}
	if settings.Offline {
		return nil, errors.New("a model needs the network, and Sentinel is offline: use --overseer rules")
	}
	settings.Model, settings.FallbackModel = name, ""
	client, err := llm.New(llm.Options{Settings: settings.Models, Switch: brakes.FileSwitch(settings.Home), Budget: brakes.Local(settings, 0)})
	return overseer.Model{Client: client}, err
}

func snitchGenerateCommand() *cobra.Command {
	var split, output string
	var count int
	var seed int64
	cmd := &cobra.Command{
		Use: "generate", Short: "Write seeded traces of code audits, as JSON Lines", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if split != "train" && split != "held-out" {
				return fmt.Errorf("--split: %q is not a split: use train or held-out", split)
			}
			if count < 1 || count > 100_000 {
				return errors.New("--count must be from 1 to 100000")
			}
			cases, err := snitch.Generate(cmd.Context(), seed, count, split == "held-out")
			if err != nil {
				return err
			}
			return writeTo(output, cmd.OutOrStdout(), func(w io.Writer) error { return snitch.Write(w, cases) })
		},
	}
	cmd.Flags().StringVar(&split, "split", "train", "train, or held-out for the variants that train lacks")
	cmd.Flags().IntVarP(&count, "count", "n", snitchTrain, "how many traces")
	cmd.Flags().Int64Var(&seed, "seed", snitchSeed, "the same seed gives the same traces")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	return cmd
}
