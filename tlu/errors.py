"""The two ways a run can fail. The command line maps each to its exit status."""


class InputError(ValueError):
    """Bad data or options. The message names the cause and, where there is one, the cure."""


class MismatchError(Exception):
    """The hardware did not do what the golden model did."""
