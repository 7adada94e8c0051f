"""Carriers: reversible ways of turning events into the tokens that a model predicts."""
