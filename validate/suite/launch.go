package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sentinel/internal/config"
	"sentinel/internal/inert"
	"sentinel/internal/sandbox"
	"sentinel/internal/servers"
	"sentinel/validate/ci"
	"sentinel/validate/environment"
)

// maxServers bounds those of one run.
const maxServers = 6

// server is one that a run starts, with all the names, users and databases that are expected at its port.
type server struct {
	servers.Program
	port     int
	services []config.TestService
}

// What a fault is of, other than a step.
const (
	ofServer = -1
	ofPlugin = -2
)

// Fault is a server, a set-up step or a plug-in of pytest that failed, and was passed over.
type Fault struct {
	Step   int    // its place among the suite's, or below 0 for what is no step
	What   string // as "the set-up step `mkdir data`"
	Reason string
}

func (f Fault) String() string { return f.What + " failed: " + f.Reason }

// findServers finds or installs the programs of a suite's services, and notes those that it must do without.
func (r *Runner) findServers(ctx context.Context, s *Setup) {
	if len(s.Services) > 0 && !r.builder.Sandbox.PrivateNetwork(ctx) {
		s.Shortfalls = append(s.Shortfalls, "they ran without their servers, since the kernel gives the sandbox no private network")
		return
	}
	for _, service := range s.Services {
		if i := slices.IndexFunc(s.servers, func(other server) bool { return other.port == service.Port }); i >= 0 {
			if s.servers[i].Kind == service.Kind {
				s.servers[i].services = append(s.servers[i].services, service)
			}
		} else if program, err := r.findServer(ctx, s.Suite, service.Kind); err != nil {
			s.Shortfalls = distinct(s.Shortfalls, []string{r.show("they ran without a server, since " + err.Error())})
		} else if len(s.servers) < maxServers {
			s.servers = append(s.servers, server{program, service.Port, []config.TestService{service}})
		}
	}
}

func (r *Runner) findServer(ctx context.Context, s Suite, kind config.ServiceKind) (servers.Program, error) {
	if kind == config.Postgres && s.Spatial {
		return servers.FindSpatial(ctx, r.builder.Tools)
	}
	return servers.Find(ctx, r.builder.Tools, kind)
}

// launched makes a command start the servers and run the set-up steps first, within the same sandbox.
func (s Setup) launched(c sandbox.Command, limit time.Duration) (sandbox.Command, error) {
	base, order := c.Env, map[string][]any{"servers": {}, "steps": {}}
	var defaults []string
	for i, server := range s.servers {
		dir := fmt.Sprint("/tmp/.servers/", i) // the sandbox's own, which ends with it
		throwaway := server.Throwaway(dir, server.port, server.services)
		links := []string{}
		for _, socket := range s.Sockets {
			if socket.Kind == server.Kind {
				links = append(links, socket.Path)
			}
		}
		order["servers"] = append(order["servers"], map[string]any{"dir": dir, "script": throwaway.Script, "ready": throwaway.Ready, "socket": throwaway.Socket, "links": links})
		base = withVariables(base, c.Scratch, []string{"PATH=" + filepath.Dir(server.Path)}, "PATH")
		c.Read, defaults = append(c.Read, server.Folders()...), append(defaults, throwaway.Vars...)
		for _, service := range server.services {
			c.Hosts = append(c.Hosts, service.Host)
		}
	}
	env := func(own []string) []string {
		return withVariables(base, c.Scratch, slices.Concat(s.Fixed, own, s.Vars, defaults), "PYTHONPATH")
	}
	for _, step := range s.Steps {
		order["steps"] = append(order["steps"], map[string]any{
			"dir": filepath.Join(c.Scratch, "repo", step.Dir), "script": placed(step.Script, c.Scratch),
			"env": env(append(slices.Clip(step.Vars), "GITHUB_WORKSPACE="+ci.Workspace, "RUNNER_TEMP="+filepath.Join(c.Scratch, "tmp"))),
		})
	}
	if c.Env = env(nil); len(s.servers)+len(s.Steps) == 0 {
		return c, nil
	}
	c.Args = append([]string{filepath.Join(s.Env.Dir, "bin", "python"), "-I", "-S", filepath.Join(c.Scratch, "probe", "sentinel_launch.py")}, c.Args...)
	return c, writeJSON(filepath.Join(c.Scratch, "launch"), map[string]any{"servers": order["servers"], "steps": order["steps"], "seconds": stepTime(limit).Seconds()})
}

// stepTime is what one set-up step may take. A server's start may take twice that.
func stepTime(limit time.Duration) time.Duration { return max(limit/10, min(limit/4, time.Minute)) }

// placed puts the scratch copy where CI's workspace would be.
func placed(text, scratch string) string {
	return strings.ReplaceAll(text, ci.Workspace, filepath.Join(scratch, "repo"))
}

// withVariables adds variables that replace none of ours, nor an earlier one. That of the name in lists is added to ours.
func withVariables(ours []string, scratch string, variables []string, list string) []string {
	env := slices.Clone(ours)
	for _, variable := range variables {
		name, value, _ := strings.Cut(placed(variable, scratch), "=")
		i := slices.IndexFunc(env, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		switch {
		case i < 0:
			env = append(env, name+"="+value)
		case name == list:
			env[i] += ":" + value
		}
	}
	return env
}

// faults reads what the launcher passed over.
func (s Setup) faults(scratch string, show func(string) string) (faults []Fault) {
	var failed struct{ Servers, Steps []*string }
	content, _ := sandbox.ReadFile(scratch, "launched", 1<<20)
	_ = json.Unmarshal(content, &failed) // a run that needs no launcher has no such file
	reason := func(output string) string {
		return show(environment.LastWords(strings.NewReplacer(scratch+"/repo/", "", scratch, "").Replace(output)))
	}
	for i, output := range failed.Servers[:min(len(failed.Servers), len(s.servers))] {
		if output != nil {
			faults = append(faults, Fault{ofServer, "starting " + string(s.servers[i].Kind), reason(*output)})
		}
	}
	for i, output := range failed.Steps[:min(len(failed.Steps), len(s.Steps))] {
		if output != nil {
			faults = append(faults, Fault{i, "the set-up step `" + inert.Clip(show(s.Steps[i].Script), 60) + "`", reason(cmp.Or(*output, "it printed nothing"))})
		}
	}
	var plugins map[string]string
	content, _ = sandbox.ReadFile(scratch, "plugins", 1<<16)
	_ = json.Unmarshal(content, &plugins) // there is no such file if all of them load
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		faults = append(faults, Fault{ofPlugin, "loading pytest's plug-in " + show(name), reason(plugins[name])})
	}
	return faults
}
