"""Every choice that is made for the user: what a core computes, and how it is built."""
