"""Read what goes over the wire: the fields of a message, and whether it is a write."""
