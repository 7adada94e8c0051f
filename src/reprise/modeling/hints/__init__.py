"""Hints: exact functions of a sequence's own past, offered to the decoder field by field.

None is a musical label, and none changes the tokens, so an arm with hints is as lossless as one
without. The model learns how far to trust each.
"""
