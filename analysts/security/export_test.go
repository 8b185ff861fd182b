package security

// The harness, for the tests that also need a package which imports this one.
var (
	Open     = open
	Fixtures = fixtures
)
