"""Teach and repair a lesson by hand: the panel beside the page, and what its buttons do."""
