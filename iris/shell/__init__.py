"""A browser that outlives each shell command: a server for each session, and the client that the verbs use."""
