"""A trained model: its core, the way from a raw row to that core's input, and its scores."""

from tlu.model.trained import Model

__all__ = ["Model"]
