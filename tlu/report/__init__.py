"""What a run did, put for people to read: in the terminal, in a notebook, or as JSON."""
