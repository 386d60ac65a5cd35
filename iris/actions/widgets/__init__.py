"""Drivers for the widgets of component libraries. Each sets one pattern and reads it back; see `registry`."""
