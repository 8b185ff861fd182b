package proxy

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"sentinel/guard/chat"
	"sentinel/guard/policy"
	"sentinel/internal/config"
	"sentinel/internal/embed"
	"sentinel/internal/llm"
	"sentinel/internal/toolchain"
)

// role makes the test binary one of the benchmarks' other processes.
const role = "GUARD_BENCH_ROLE"

const benchReply = "Your parcel left our depot on Monday and should reach you within two working days. " +
	"The courier will send a message on the morning of delivery. Do you have any other questions?"

// benchKey is what clients send. The peer will not start without one.
var benchKey = sync.OnceValue(func() string { return fmt.Sprintf("sk-%x", sha256.Sum256([]byte(rand.Text()))) })

func TestMain(m *testing.M) {
	run, ok := map[string]func() error{"guard": runGuard, "provider": runProvider, "race": runRace}[os.Getenv(role)]
	if !ok {
		os.Exit(m.Run())
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runGuard() error {
	c, err := policy.Load(os.Args[1], nil)
	if err != nil {
		return err
	}
	settings := config.Default()
	settings.OpenAIBaseURL, settings.Offline = os.Getenv("OPENAI_BASE_URL"), true
	p, err := New(context.Background(), c, settings, slog.Default())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[2])
	if err != nil {
		return err
	}
	return p.Serve(context.Background(), listener)
}

func runProvider() error {
	return http.ListenAndServe("127.0.0.1:"+os.Args[1], provideFixed())
}

// provideFixed is provide, but for the other APIs, which always get the benchmarks' reply.
func provideFixed() provider {
	answer := reply{words: []string{benchReply}}
	message, _ := answer.asMessage()
	response, _ := answer.asResponse()
	fixed := map[string]string{paths[1]: encode(response), paths[2]: encode(message)}
	return func(w http.ResponseWriter, r *http.Request, body []byte) {
		if fixed[r.URL.Path] == "" {
			provide(w, r, body)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, fixed[r.URL.Path])
	}
}

// launch starts a server, whose last argument is its port, and waits until it answers.
func launch(ctx context.Context, as, upstream string, args ...string) (url string, _ *exec.Cmd, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	free.Close()
	cmd := exec.CommandContext(ctx, args[0], append(args[1:], strconv.Itoa(free.Addr().(*net.TCPAddr).Port))...)
	cmd.Env = []string{
		role + "=" + as, "HOME=" + os.Getenv("HOME"), "XDG_DATA_HOME=" + os.Getenv("XDG_DATA_HOME"), "OPENAI_API_KEY=bench", "OPENAI_BASE_URL=" + upstream + "/v1",
		"LITELLM_LOCAL_MODEL_COST_MAP=True", "HF_HUB_OFFLINE=1", "LITELLM_MASTER_KEY=" + benchKey(),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err = cmd.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	url = "http://" + free.Addr().String()
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if err = post(http.DefaultClient, url, "warm", benchReply); err == nil {
			break
		}
		if len(ended) > 0 {
			return "", nil, fmt.Errorf("%s ended: %w\n%s", args[0], <-ended, output.Bytes()[max(0, output.Len()-2000):])
		}
	}
	return url, cmd, err
}

func open(client *http.Client, url, session, text string, stream bool) (*http.Response, error) {
	if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix(url, path) }) {
		url += paths[0]
	}
	body := strings.Replace(askAt(url, text, stream), `"m"`, `"openai/gpt-4o-mini"`, 1)
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	request.Header = http.Header{"X-Session-Id": {session}, "Content-Type": {"application/json"}, "Authorization": {"Bearer " + benchKey()}}
	return client.Do(request)
}

func post(client *http.Client, url, session, text string) error {
	response, err := open(client, url, session, text, false)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return err
}

func loopbackUp() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// runRace times one provider directly and through each proxy, and prints the metrics.
func runRace() error {
	if err := loopbackUp(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	upstream := httptest.NewServer(provideFixed()).URL
	if os.Args[3] == "apart" {
		var err error
		if upstream, _, err = launch(ctx, "provider", "", os.Args[0]); err != nil {
			return err
		}
	}
	ours, _, oursErr := launch(ctx, "guard", upstream, os.Args[0], os.Args[1])
	peer, _, err := launch(ctx, "peer", upstream, os.Args[2], "serve", "-c", os.Args[1], "-h", "127.0.0.1", "-p")
	if err = errors.Join(oursErr, err); err != nil {
		return err
	}
	times := map[string][]float64{}
	for round := range 7 { // in rounds, so that all three meet the same noise; the first warms up
		for url, calls := range map[string]int{
			upstream: 500, ours: 500, peer: 50, upstream + paths[1]: 500, ours + paths[1]: 500, upstream + paths[2]: 500, ours + paths[2]: 500,
		} {
			for i := range calls {
				start := time.Now()
				if err := post(http.DefaultClient, url, fmt.Sprint(round, "-", i/5), benchReply); err != nil {
					return err
				}
				if round > 0 {
					times[url] = append(times[url], time.Since(start).Seconds()*1000)
				}
			}
			time.Sleep(200 * time.Millisecond) // for work that a proxy does after it has answered
		}
	}
	if !enforces(ours) || !enforces(peer) {
		return errors.New("a proxy did not hold a session to the workflow, so the times do not compare")
	}
	metrics := map[string]float64{}
	for _, percent := range []int{50, 99} {
		at := func(url string) float64 { return slices.Sorted(slices.Values(times[url]))[len(times[url])*percent/100] }
		name := fmt.Sprint("p", percent)
		metrics["direct-"+name+"-ms"], metrics["added-"+name+"-ms"], metrics["peer-added-"+name+"-ms"] = at(upstream), at(ours)-at(upstream), at(peer)-at(upstream)
		for _, path := range paths[1:] {
			metrics["added-"+filepath.Base(path)+"-"+name+"-ms"] = at(ours+path) - at(upstream+path)
		}
		metrics["peer/ours-"+name] = (at(peer) - at(upstream)) / (at(ours) - at(upstream))
	}
	return json.NewEncoder(os.Stdout).Encode(metrics)
}

// enforces reports whether a proxy holds a session to the workflow. The peer sees only a
// reply's words, not its tool calls, and refuses the request after the one that broke the rule.
func enforces(url string) bool {
	for range 3 {
		if post(http.DefaultClient, url, "hasty", "I am issuing your refund.") != nil {
			return true
		}
		time.Sleep(time.Second)
	}
	return false
}

// benchPolicy writes a configuration of the desk workflow, with more states. The peer
// loads the workflow from `policy`, but logs that it has none unless fsm.workflow_path is set too.
func benchPolicy(b *testing.B, states string) string {
	workflow, err := os.ReadFile("testdata/desk.yaml")
	dir := b.TempDir()
	const file = "engine: fsm\nmodel: gpt-4o-mini\npolicy: ./desk.yaml\nfsm: {workflow_path: ./desk.yaml}\nlog_level: WARNING\n"
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "osentinel.yaml"), []byte(file), 0o600),
		os.WriteFile(filepath.Join(dir, "desk.yaml"), []byte(strings.Replace(string(workflow), "transitions:", states+"transitions:", 1)), 0o600))
	if err != nil {
		b.Fatal(err)
	}
	return filepath.Join(dir, "osentinel.yaml")
}

// BenchmarkLatencyBesideOpenSentinel runs in a network namespace of its own, where the peer can reach only loopback.
// The provider is a process apart, as a real one is, and then within the client's, where a direct call wakes no other.
func BenchmarkLatencyBesideOpenSentinel(b *testing.B) {
	for _, where := range []string{"apart", "within"} {
		b.Run(where, func(b *testing.B) { race(b, where) })
	}
}

func race(b *testing.B, where string) {
	bin, err := toolchain.New(config.Default().Tools, false).Env(b.Context(), "opensentinel", "opensentinel==0.2.1")
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.CommandContext(b.Context(), os.Args[0], benchPolicy(b, ""), filepath.Join(bin, "osentinel"), where)
	cmd.Env, cmd.Stderr = append(os.Environ(), role+"=race"), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.Output()
	var metrics map[string]float64
	if err := errors.Join(err, json.Unmarshal(out, &metrics)); err != nil {
		b.Fatal(err)
	}
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkMemory reports the proxy's peak with 100,000 sessions, 1,000 open streams and the embedding model loaded.
func BenchmarkMemory(b *testing.B) {
	if _, err := embed.Local(config.Default().Tools, false).Embed(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
	upstream := httptest.NewServer(provider(func(w http.ResponseWriter, r *http.Request, body []byte) {
		if !strings.Contains(string(body), `"stream":true`) {
			provide(w, r, body)
			return
		}
		fmt.Fprint(w, strings.Join(events(body)[:20], ""))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer upstream.Close()
	file := benchPolicy(b, "  - {name: waiting, classification: {exemplars: [Please hold on for a moment.]}}\n")
	url, cmd, err := launch(b.Context(), "guard", upstream.URL, os.Args[0], file)
	if err != nil {
		b.Fatal(err)
	}
	client := &http.Client{Transport: llm.Transport()}
	for i := range 1000 {
		response, err := open(client, url, fmt.Sprint("stream-", i), benchReply, true)
		if err != nil {
			b.Fatal(err)
		}
		defer response.Body.Close()
		if event, err := chat.ReadEvent(bufio.NewReader(response.Body)); err != nil || response.StatusCode != http.StatusOK {
			b.Fatalf("%s: %v", event, err)
		}
	}
	var calls errgroup.Group
	calls.SetLimit(8)
	for i := range 100_000 {
		calls.Go(func() error { return post(client, url, fmt.Sprintf("%036d", i), benchReply) })
	}
	failure := calls.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err = errors.Join(failure, err); err != nil {
		b.Fatal(err)
	}
	kilobytes, _ := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1], 64)
	b.ReportMetric(kilobytes*1024/1e6, "peak-MB")
}

// BenchmarkCheck is the guard's own work on one call, without any network.
func BenchmarkCheck(b *testing.B) {
	c, err := policy.Load("testdata/desk.yaml", nil)
	if err != nil {
		b.Fatal(err)
	}
	p, err := New(b.Context(), c, config.Default(), slog.Default())
	if err != nil {
		b.Fatal(err)
	}
	defer p.Close()
	body := []byte(ask(benchReply, false))
	response := []byte(completion(body))
	for b.Loop() {
		request, _ := chat.ReadRequest(chat.Completions{}, body)
		call, _ := p.Begin(b.Context(), "client", "session", request)
		replies, unread := chat.ReadResponse(chat.Completions{}, response)
		if o := call.Finish(b.Context(), replies, unread); o.State != "closing" {
			b.Fatalf("got %+v", o)
		}
	}
}
