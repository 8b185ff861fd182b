package githubtest

const apiRoot = "/api/v3"

// route is one operation. Its pattern is the one in GitHub's OpenAPI description.
type route struct {
	pattern string
	// needs is a permission such as "contents:write", "app" for the App's JWT, "token" for any token, or nothing.
	needs  string
	handle func(*call) reply
}

func (s *Server) routes() []route {
	const repo = "/repos/{owner}/{repo}"
	return []route{
		{"GET /user", "token", (*call).getUser},
		{"GET /user/installations", "token", (*call).userInstallations},
		{"GET /user/installations/{installation_id}/repositories", "token", (*call).userRepositories},
		{"GET /search/issues", "", (*call).search},
		{"POST /app-manifests/{code}/conversions", "", (*call).convertManifest},
		{"GET /app/installations", "app", (*call).listInstallations},
		{"GET /app/installations/{installation_id}", "app", (*call).getInstallation},
		{"POST /app/installations/{installation_id}/access_tokens", "app", (*call).createToken},
		{"GET /installation/repositories", "token", (*call).installedRepositories},

		{"GET " + repo, "metadata:read", func(c *call) reply { return ok(c.repo.json()) }},
		{"GET " + repo + "/installation", "app", (*call).repoInstallation},
		{"GET " + repo + "/git/ref/{ref...}", "contents:read", (*call).getRef},
		{"POST " + repo + "/git/refs", "contents:write", (*call).createRef},
		{"PATCH " + repo + "/git/refs/{ref...}", "contents:write", (*call).updateRef},
		{"DELETE " + repo + "/git/refs/{ref...}", "contents:write", (*call).deleteRef},
		{"GET " + repo + "/git/blobs/{file_sha}", "contents:read", (*call).getBlob},
		{"POST " + repo + "/git/blobs", "contents:write", (*call).createBlob},
		{"GET " + repo + "/git/trees/{tree_sha}", "contents:read", (*call).getTree},
		{"POST " + repo + "/git/trees", "contents:write", (*call).createTree},
		{"GET " + repo + "/git/commits/{commit_sha}", "contents:read", (*call).getCommit},
		{"POST " + repo + "/git/commits", "contents:write", (*call).createCommit},

		{"GET " + repo + "/pulls", "pull_requests:read", (*call).listPulls},
		{"POST " + repo + "/pulls", "pull_requests:write", (*call).createPull},
		{"GET " + repo + "/pulls/{pull_number}", "pull_requests:read", (*call).getPull},
		{"PATCH " + repo + "/pulls/{pull_number}", "pull_requests:write", (*call).editPull},
		{"PUT " + repo + "/pulls/{pull_number}/merge", "contents:write", (*call).mergePull},
		{"POST " + repo + "/pulls/{pull_number}/requested_reviewers", "pull_requests:write", (*call).requestReviewers},
		{"POST " + repo + "/pulls/{pull_number}/reviews", "pull_requests:write", (*call).createReview},
		{"GET " + repo + "/pulls/{pull_number}/comments", "pull_requests:read", (*call).listComments},
		{"PATCH " + repo + "/pulls/comments/{comment_id}", "pull_requests:write", (*call).editComment},
		{"GET " + repo + "/issues/{issue_number}/comments", "pull_requests:read", (*call).listComments},
		{"GET " + repo + "/compare/{basehead}", "contents:read", (*call).compare},
		{"GET " + repo + "/collaborators/{username}/permission", "metadata:read", (*call).getPermission},
		{"POST " + repo + "/issues/{issue_number}/labels", "issues:write", (*call).addLabels},
		{"GET " + repo + "/issues/{issue_number}/events", "pull_requests:read", (*call).listEvents},

		{"POST " + repo + "/check-runs", "checks:write", (*call).createCheckRun},
		{"PATCH " + repo + "/check-runs/{check_run_id}", "checks:write", (*call).updateCheckRun},
		{"GET " + repo + "/check-suites/{check_suite_id}", "checks:read", (*call).getSuite},
		{"GET " + repo + "/commits/{ref}/check-runs", "checks:read", (*call).listCheckRuns},
		{"GET " + repo + "/commits/{ref}/status", "statuses:read", (*call).combinedStatus},
	}
}

// Routes lists the operations that the server has, as "GET /repos/{owner}/{repo}".
func Routes() []string {
	var patterns []string
	for _, r := range new(Server).routes() {
		patterns = append(patterns, r.name())
	}
	return patterns
}
