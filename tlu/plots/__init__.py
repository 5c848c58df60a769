"""Pictures: the learning curve, the decision boundary, several splits, and a sweep."""

from tlu.plots.curves import draw_splits
from tlu.plots.page import is_animation, require_still
from tlu.plots.training import draw_training, picture_of, require_drawable
from tlu.plots.word_lengths import draw_sweep

__all__ = [
    "draw_splits",
    "draw_sweep",
    "draw_training",
    "is_animation",
    "picture_of",
    "require_drawable",
    "require_still",
]
