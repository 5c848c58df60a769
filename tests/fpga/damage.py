"""Hypothesis strategies for frames, and for what a serial line does to them."""

from hypothesis import strategies as st

from tlu.hdl.board.protocol import END, ESCAPE, ESCAPED

any_byte = st.sampled_from([END, ESCAPE, *ESCAPED.values()]) | st.integers(0, 255)
line_noise = st.lists(any_byte, max_size=12).map(bytes)
contents = st.lists(st.tuples(*[any_byte] * 4).map(bytes), max_size=4).map(b"".join)


@st.composite
def damaged(draw, frame):
    """`frame` with a byte lost, changed or added between its marks, or with its tail lost."""
    at = draw(st.integers(2, len(frame) - 2))
    other = bytes([draw(any_byte.filter(lambda byte: byte != frame[at]))])
    tails = [frame[at + 1 :], other + frame[at + 1 :], other + frame[at:], b""]
    return frame[:at] + draw(st.sampled_from(tails))
