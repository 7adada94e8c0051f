"""Scores to events, families and splits."""
