"""A lesson as a program of another tool's."""
