"""The helpers that a regression test may hold. These files are never imported: a test gets a copy of what it names."""
