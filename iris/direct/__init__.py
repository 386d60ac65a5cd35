"""Rows without a page: what the first rows sent, explained part by part, and sent again with other values."""
