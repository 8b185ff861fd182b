package analysts

import (
	"context"
	"slices"
	"strings"

	"sentinel/analysts/security/secrets"
	"sentinel/audit"
)

// key is what a part's review rests on: its code, and the checks on its routes. It has no line numbers.
func (r *review) key(p *part) string {
	var key strings.Builder
	key.WriteString("review\x00" + r.instructions + p.File + "\x00")
	for _, route := range p.routes {
		key.WriteString(r.routeNote(route) + "\n")
	}
	next := p.First
	for _, e := range p.shown {
		key.WriteString(strings.Repeat("\n", e.First-next) + e.Text())
		next = e.Last + 1
	}
	return key.String()
}

func fileKey(file string) string { return "reviewed\x00" + file }

// recall takes up an earlier audit's review of the same code, and reports whether there was one.
func (r *review) recall(ctx context.Context, p *part) bool {
	var claims []audit.Claim
	if r.Client.Recall(ctx, r.key(p), &claims) {
		r.claims[p] = shifted(claims, p.First)
		return true
	}
	var hash string
	file, _ := r.Project.Snapshot.Stat(p.File)
	p.edited = r.Client.Recall(ctx, fileKey(p.File), &hash) && hash != file.Hash
	return false
}

// record gives each part of a slice the claims on its lines.
func (r *review) record(slice []*part, claims []audit.Claim) {
	for _, p := range slice {
		r.claims[p] = slices.DeleteFunc(slices.Clone(claims), func(c audit.Claim) bool { return !p.holds(c.File, c.Line) })
	}
	r.fresh = append(r.fresh, slice...)
}

// remember keeps the reviews for later audits, with lines counted from their part's first.
func (r *review) remember(ctx context.Context) {
	for _, p := range r.fresh {
		file, _ := r.Project.Snapshot.Stat(p.File)
		r.Client.Remember(ctx, r.key(p), shifted(r.masked(r.claims[p]), -p.First))
		r.Client.Remember(ctx, fileKey(p.File), file.Hash)
	}
}

// masked gives claims fit to store.
func (r *review) masked(claims []audit.Claim) (out []audit.Claim) {
	for _, claim := range claims {
		if claim = claim.Masked(r.Mask.Mask); claim.Rule == secrets.Rule().ID && !isObjection(claim) {
			claim.Reason = ""
		}
		out = append(out, claim)
	}
	return out
}

func shifted(claims []audit.Claim, by int) []audit.Claim {
	claims = append([]audit.Claim{}, claims...)
	for i := range claims {
		claims[i].Line += by
	}
	return claims
}

// coverage counts the lines that have been reviewed, and names the files that have others.
func (r *review) coverage() (c audit.Coverage, unread []string) {
	for _, p := range r.all {
		c.Lines += p.lines
		if r.isRead(p) {
			c.Reviewed += p.lines
		} else {
			unread = append(unread, p.File)
		}
	}
	return c, unread
}
