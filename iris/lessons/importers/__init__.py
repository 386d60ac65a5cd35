"""Other tools' recordings as lessons."""
