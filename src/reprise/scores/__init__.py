"""Pinned sources, and one reader per format, all giving one Score."""
