package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sentinel/guard/policy"
	"sentinel/guard/proxy"
	"sentinel/internal/config"
	"sentinel/internal/inert"
)

func guardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Hold any program's model calls to a policy",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		PersistentPreRun: readDotEnv,
	}
	cmd.AddCommand(guardInitCommand(), guardServeCommand(), guardCompileCommand(), guardValidateCommand(),
		guardInfoCommand(), guardEvalCommand(), guardLibraryCommand())
	return cmd
}

// loadPolicy finds and loads a configuration, and prints its warnings.
func loadPolicy(cmd *cobra.Command, named string) (*policy.Config, error) {
	path, err := policy.Find(named)
	if err != nil {
		return nil, err
	}
	c, err := policy.Load(path, os.Environ())
	if err == nil {
		printPolicyWarnings(cmd, c.Warnings)
	}
	return c, err
}

func printPolicyWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

// guardSettings are Sentinel's, with the other name under which Google's key is set.
func guardSettings(cmd *cobra.Command) (config.Settings, error) {
	settings, err := settingsFor(cmd)
	offline, _ := cmd.Flags().GetBool("offline")
	settings.Offline, settings.GeminiKey = settings.Offline || offline, cmp.Or(settings.GeminiKey, os.Getenv("GOOGLE_API_KEY"))
	return settings, err
}

func addPolicyFlags(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "config", "c", "", "the configuration (default $OSNTL_CONFIG, then ./osentinel.yaml)")
	cmd.Flags().Bool("offline", false, "download neither the embedding model nor NeMo Guardrails")
}

func guardServeCommand() *cobra.Command {
	var file, host string
	var port int
	var debug, noDebug bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy, and its page of sessions and violations",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := loadPolicy(cmd, file)
			if err != nil {
				return err
			}
			if c.Host, c.Debug = cmp.Or(host, c.Host, "127.0.0.1"), (c.Debug || debug) && !noDebug; cmd.Flags().Changed("port") {
				c.Port = port
			}
			return serveGuard(cmd, c)
		},
	}
	addPolicyFlags(cmd, &file)
	cmd.Flags().IntVarP(&port, "port", "p", 4000, "the port to listen on")
	cmd.Flags().StringVarP(&host, "host", "h", "", "the address to listen on (default 127.0.0.1)")
	cmd.Flags().BoolVar(&debug, "debug", false, "log what judges are asked and answer")
	cmd.Flags().BoolVar(&noDebug, "no-debug", false, "override debug in the configuration")
	cmd.Flags().Bool("help", false, "help for serve") // without its usual -h
	return cmd
}

func serveGuard(cmd *cobra.Command, c *policy.Config) error {
	settings, err := guardSettings(cmd)
	if err != nil {
		return err
	}
	var level slog.Level
	if _ = level.UnmarshalText([]byte(strings.TrimSuffix(c.LogLevel, "ing"))); c.Debug {
		level = slog.LevelDebug
	}
	p, err := proxy.New(cmd.Context(), c, settings, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})))
	if err != nil {
		return err
	}
	defer p.Close()
	listener, err := net.Listen("tcp", net.JoinHostPort(c.Host, strconv.Itoa(c.Port)))
	if err != nil {
		return fmt.Errorf("%w: choose another address with --host and --port", err)
	}
	defer listener.Close()
	address := *listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() && len(c.Auth.Keys) == 0 && !c.Auth.Passthrough {
		printPolicyWarnings(cmd, []string{"clients on other machines will be refused: give them keys under auth.keys"})
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Guarding with %s\nBase URL for clients: http://%[2]s/v1\nSessions and violations: http://%[2]s/\n", inert.Line(c.Summary()), &address)
	return p.Serve(cmd.Context(), listener)
}
