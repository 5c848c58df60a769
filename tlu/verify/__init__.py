"""Checks a core against the golden model, with no data file. Start reading at `checks`."""
