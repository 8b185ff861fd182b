package web_test

import (
	"strings"
	"testing"

	"sentinel/ghpr"
	"sentinel/ghpr/githubtest"
	"sentinel/web/webtest"
)

func TestWebhooksAreVerifiedAndTakenOnce(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, &pair)
	send := func(secret, payload string, status int) {
		t.Helper()
		request, err := githubtest.Delivery{ID: "1", Event: "push", Payload: []byte(payload)}.Request(s.URL+"/webhooks/github", secret)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Expect", "100-continue")
		expect(t, s.Send(request), status)
	}
	const push = `{"ref": "refs/heads/main"}`
	send("", push, 401) // before there is an App
	send("", strings.Repeat(" ", ghpr.MaxWebhook+1), 413)
	s.CreateApp("acme")
	app, err := s.Server.App(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	secret := app.Credentials.WebhookSecret
	expect(t, s.Do("POST", "/webhooks/github", push), 401)
	send("", push, 401)
	send(secret, "{", 400)
	send(secret, strings.Repeat(" ", ghpr.MaxWebhook+1), 413)
	send(secret, push, 202)
	send(secret, push, 200)
	if waiting, err := s.Store.TakeDeliveries(t.Context(), 10); len(waiting) != 1 {
		t.Errorf("stored %v, %v", waiting, err)
	}
}
