"""`iris dashboard`: read-only pages over the trace store, rendered on the server, with no script."""
