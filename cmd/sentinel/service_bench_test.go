package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"sentinel/ghpr/githubtest"
	"sentinel/internal/llm/llmtest"
	"sentinel/internal/store"
	"sentinel/web/webtest"
)

func materialFolder(b *testing.B) string {
	material := os.Getenv("SENTINEL_BENCH_MATERIAL")
	if material == "" {
		b.Fatal("set SENTINEL_BENCH_MATERIAL to the folder of unpacked projects")
	}
	return material
}

// reportTimes reports a quantile in milliseconds, and fails above a target that is not zero.
func reportTimes(b *testing.B, unit string, times []time.Duration, quantile float64, target time.Duration) {
	took := slices.Sorted(slices.Values(times))[int(quantile*float64(len(times)-1))]
	if b.ReportMetric(float64(took.Microseconds())/1000, unit); target > 0 && took > target {
		b.Errorf("%s is %v, over the target of %v", unit, took, target)
	}
}

// BenchmarkServiceWebhooks sends 200 pushes a second for ten seconds, while a worker acts on them.
// Each is timed from when it was due, so a slow answer also counts against those behind it.
func BenchmarkServiceWebhooks(b *testing.B) {
	c := startCluster(b, nil, "--offline")
	r := c.addRepositories(1)[0]
	c.CreateApp("acme")
	c.GitHub.Install(r)
	c.AwaitCommit(r.FullName(), r.Push("main", map[string]string{"README": "shop"}))
	deliveries := c.GitHub.Deliveries()
	push, secret := deliveries[slices.IndexFunc(deliveries, func(d githubtest.Delivery) bool { return d.Event == "push" })], c.webhookSecret()
	sender := webtest.Client{T: b, Browser: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
	times, began := make([]time.Duration, 2000), time.Now()
	var sending sync.WaitGroup
	for i := range times {
		push.ID = fmt.Sprint("delivery-", i)
		request, err := push.Request(c.URL+"/webhooks/github", secret)
		if err != nil {
			b.Fatal(err)
		}
		due := began.Add(time.Duration(i) * time.Second / 200)
		time.Sleep(time.Until(due))
		sending.Go(func() {
			if reply := sender.Send(request); reply.StatusCode != http.StatusAccepted {
				b.Error(reply.StatusCode, reply.Body)
			}
			times[i] = time.Since(due)
		})
	}
	sending.Wait()
	reportTimes(b, "p50-ms", times, 0.5, 0)
	reportTimes(b, "p99-ms", times, 0.99, 50*time.Millisecond)
	b.ReportMetric(float64(len(c.audits())), "audits")
}

// BenchmarkServiceLatency times small audits on an idle service, from the request to the start and to the end.
func BenchmarkServiceLatency(b *testing.B) {
	c := startCluster(b, nil, "--offline")
	c.CreateApp("acme")
	times := map[string][]time.Duration{}
	note := func(name string, asked time.Time, id string) {
		c.Await(id)
		a := c.record(id)
		times[name], times["start"] = append(times[name], a.EndedAt.Sub(asked)), append(times["start"], a.StartedAt.Sub(asked))
	}
	for i, r := range c.addRepositories(10) {
		asked := time.Now()
		note("api-cold", asked, c.Submit(r.SetPrivate(false).FullName()))
		asked = time.Now()
		note("api-warm", asked, c.Submit(r.FullName()))
		r = c.GitHub.AddRepo(fmt.Sprint("acme/installed", i), r.Files("main"))
		asked = time.Now()
		c.GitHub.Install(r)
		note("webhook-cold", asked, c.AwaitCommit(r.FullName(), r.Head("main")).ID)
		commit := r.Push("main", map[string]string{"README": "changed"})
		asked = time.Now()
		note("webhook-warm", asked, c.AwaitCommit(r.FullName(), commit).ID)
		times["pick-up"] = append(times["pick-up"], times["start"][4*i:4*i+2]...)
	}
	delete(times, "start")
	for name, some := range times {
		reportTimes(b, name+"-p50-ms", some, 0.5, 0)
	}
	reportTimes(b, "pick-up-max-ms", times["pick-up"], 1, 200*time.Millisecond)
}

// slowModel gives the settings of audits that spend their time waiting for a model, and none on installing for a witness.
func slowModel(b *testing.B, delay time.Duration) []string {
	return append(llmtest.New(b, func(r llmtest.Request) llmtest.Reply {
		time.Sleep(delay)
		return webtest.Agree(r)
	}).Env(), "SENTINEL_WITNESS_TIME=0s")
}

// BenchmarkServiceThroughput gives workers of two slots audits whose model takes three seconds a call.
func BenchmarkServiceThroughput(b *testing.B) {
	c := startCluster(b, append(slowModel(b, 3*time.Second), "SENTINEL_CONCURRENCY=2"), "--no-worker")
	running := 0
	for _, workers := range []int{1, 2, 4} {
		running += len(c.addWorkers(workers - running))
		ids := c.submitPublic(fmt.Sprint("other/with", workers, "-"), 8*workers)
		for _, id := range ids {
			if a := c.Await(id); !a.Complete || a.Usage.Calls == 0 {
				b.Fatalf("%+v", a)
			}
		}
		b.ReportMetric(float64(len(ids))/time.Since(c.record(ids[0]).CreatedAt).Minutes(), fmt.Sprintf("audits/min@%d", workers))
	}
}

// BenchmarkServiceSpend runs 50 audits at once against a day's cap that cannot pay for them all.
func BenchmarkServiceSpend(b *testing.B) {
	const limit = 0.03
	c := startCluster(b, append(slowModel(b, 100*time.Millisecond),
		"SENTINEL_CONCURRENCY=13", "SENTINEL_MAX_OUTPUT_TOKENS=256", fmt.Sprint("SENTINEL_MAX_DAILY_COST=", limit)), "--no-worker")
	ids := c.submitPublic("other/lib", 50)
	c.addWorkers(4)
	spent, short := 0.0, 0
	for _, id := range ids {
		a := c.Await(id)
		if spent += a.Usage.CostUSD; a.Usage.Calls == 0 {
			short++
		}
	}
	if b.ReportMetric(spent/limit, "of-cap"); spent > limit || short == 0 || short == len(ids) {
		b.Errorf("spent $%f of $%f, and %d audits went without the model", spent, limit, short)
	}
	b.ReportMetric(float64(short), "without-model")
}

// BenchmarkServiceBrakes times the halt of eight audits with calls in flight, and the resume after a kill -9.
func BenchmarkServiceBrakes(b *testing.B) {
	model := llmtest.New(b, llmtest.Script(llmtest.Reply{Hang: true}))
	c := startCluster(b, model.Env(), "--no-worker")
	workers, ids := c.addWorkers(2), c.submitPublic("other/lib", 8)
	c.Until("every call", func() bool { return len(model.Requests()) == len(ids) })
	thrown := time.Now()
	webtest.Call[any](c.Client, http.MethodPut, "/api/kill-switch", `{"active": true}`)
	var halts []time.Duration
	for _, id := range ids {
		if a := c.Await(id); a.State != store.Halted || len(model.Requests()) != len(ids) {
			b.Errorf("%d calls: %+v", len(model.Requests()), a)
		}
		halts = append(halts, c.record(id).EndedAt.Sub(thrown))
	}
	reportTimes(b, "halt-max-ms", halts, 1, time.Second)

	c.run("kill-switch", "off")
	webtest.Call[any](c.Client, http.MethodPost, "/api/audits/"+ids[0]+"/resume", "")
	c.Until("the call", func() bool { return len(model.Requests()) > len(ids) })
	c.holder(ids[0], workers).kill()
	killed := time.Now()
	c.Until("the resume", func() bool { return len(model.Requests()) > len(ids)+1 })
	reportTimes(b, "resume-ms", []time.Duration{time.Since(killed)}, 1, 30*time.Second)
}
