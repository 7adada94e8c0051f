"""Figures, tables and the report, made from metrics alone."""
