package service_test

import (
	"strings"
	"testing"

	"sentinel/internal/config"
)

const club = `import sqlite3

from flask import Flask, request

app = Flask(__name__)


def connect():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE members (name TEXT)")
    return db
`

const search = `

@app.route("/members")
def members():
    name = request.args["name"]
    query = f"SELECT name FROM members WHERE name = '{name}'"
    return {"members": connect().execute(query).fetchall()}
`

func TestTheWitnessAndTheFixFollowTheVerdict(t *testing.T) {
	d := newDesk(t, files{"app.py": club, "requirements.txt": "flask\n"}, true, func(s *config.Settings) { s.Offline, s.OSVURL = false, "http://127.0.0.1:1" })
	writes := len(d.GitHub.Writes())
	n := d.Offer(fork, files{"app.py": club + search})
	d.await(n)
	var routes []string
	for _, write := range d.GitHub.Writes()[writes:] {
		routes = append(routes, strings.Replace(write.Route, " /repos/{owner}/{repo}", " ", 1))
	}
	d.equal("writes", routes, []string{"POST /check-runs", "POST /pulls/{pull_number}/reviews", "PATCH /pulls/comments/{comment_id}"})
	comment := d.Comments(n)[0]
	for _, text := range []string{"How the data gets there", "Shown by a test", "GET /members", "Fix proven", "```suggestion"} {
		if !strings.Contains(comment.Body, text) {
			t.Errorf("the comment lacks %q", text)
		}
	}
}
