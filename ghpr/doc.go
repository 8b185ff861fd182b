// Package ghpr is everything that Sentinel says to GitHub's API: it reads the
// state of a repository's pull requests, plans the writes that bring them in
// line with an audit, and makes those writes. It also holds the GitHub App's
// side: tokens, webhooks, check runs, reviews and sign-in.
//
// It contacts only the GitHub that it is given, through a transport that passes
// a fixed list of endpoints. None of them merges, approves, forces a ref, or moves a ref
// outside sentinel/.
package ghpr
