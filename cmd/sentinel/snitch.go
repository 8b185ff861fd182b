package main

import "github.com/spf13/cobra"

func snitchCommand() *cobra.Command {
	return &cobra.Command{Use: "snitch", Short: "Judge agents' traces, and serve them as an environment"}
}
