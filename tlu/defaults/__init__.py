"""Every choice that is made for the user. Start reading at `settle`, which makes them in order."""

from tlu.defaults.settle import Settled, core_for, settle
from tlu.defaults.summary import Summary

__all__ = ["Settled", "Summary", "core_for", "settle"]
