"""Whether a step achieved what it was meant to."""
