"""Read a table, and fit its rows to a lesson."""
