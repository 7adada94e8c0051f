"""Digests, locks, write-once ledgers and Great Expectations suites."""
