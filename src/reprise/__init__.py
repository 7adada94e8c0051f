"""Experiments on symbolic music that a stranger can rebuild and audit."""
