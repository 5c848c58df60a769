"""What the frozen engines have in common."""

from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl.frozen.scores import Scores


class FrozenEngine(wiring.Component):
    """Turns `rows` of features, or chunks of them, into scores."""

    latency: int
    """Clocks from a row, or the soonest that its last chunk could come, to its last score."""
    clocks_per_row: int
    summary: str
    """What it is made of, in a few words."""

    def __init__(self, scores: Scores, rows: stream.Signature, output: ShapeLike) -> None:
        self.scores = scores
        super().__init__({"i": In(rows), "o": Out(stream.Signature(output))})
