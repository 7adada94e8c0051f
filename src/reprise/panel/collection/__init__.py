"""Calls to language models: each slot is sampled at most once, and no reply is lost."""
