"""`--no-browser`: Iris plans and gates, and the client's own browser acts."""
