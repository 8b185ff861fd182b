"""Finds, writes and replays witnesses. It runs in the sandbox, in a repository's own Python, 3.8 or later."""
