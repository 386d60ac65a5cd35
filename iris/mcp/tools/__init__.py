"""One module for each tool, or for a few that belong together. `catalog` describes them to a model."""
