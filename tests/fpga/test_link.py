"""The host's side of the link, against scripted ports."""

import json
import struct
import zlib

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from tests.emitted import KINDS
from tests.fpga.boards import planned
from tests.fpga.damage import contents, damaged, line_noise
from tests.fpga.simulated_board import Terminal
from tlu.errors import InputError, MismatchError
from tlu.fpga import link, remote
from tlu.fpga.description import Description
from tlu.hdl.board.protocol import Region, State


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(link, "PATIENCE", 0.05)


def test_the_frame_in_the_manual():
    request = bytes.fromhex("0000 00 02 000000 00")
    assert link.encode(request).hex(" ") == "c0 00 00 00 02 00 00 00 00 09 8c e2 1f c0"


@given(first=contents, second=contents, noise=line_noise, piece=st.integers(1, 40), data=st.data())
def test_the_decoder_drops_a_damaged_frame_and_takes_the_next(first, second, noise, piece, data):
    first, second = b"head" + first, b"head" + second
    line = noise + data.draw(damaged(link.encode(first))) + link.encode(second)
    decoder = link.Decoder()
    pieces = (line[at : at + piece] for at in range(0, len(line), piece))
    assert [content for piece in pieces for content in decoder.feed(piece)] == [second]


class ScriptedPort:
    """Answers each request with the frames that `replies` makes of it."""

    name, in_waiting = "script", 0

    def __init__(self, replies):
        self.replies, self.waiting = replies, b""

    def write(self, frame):
        (request,) = link.Decoder().feed(frame)
        self.waiting += b"".join(map(link.encode, self.replies(request)))

    def read(self, size):
        arrived, self.waiting = self.waiting, b""
        return arrived


def holding(regions):
    def replies(request):
        _, count, offset, region = struct.unpack("<3sB3sB", request)
        words = regions[region][4 * int.from_bytes(offset, "little") :]
        return [request + words.ljust(4 * count, b"\0")[: 4 * count]]

    return link.Link(ScriptedPort(replies))


def test_a_late_reply_to_an_earlier_request_is_passed_over():
    requests = []

    def replies(request):
        requests.append(request)
        return [earlier + bytes([k]) * 4 for k, earlier in enumerate(requests)]

    connection = link.Link(ScriptedPort(replies))
    assert [connection.read(Region.OUTCOME, 1)[0] for _ in range(3)] == [0, 1, 2]


def test_an_echo_is_not_a_reply():
    with pytest.raises(InputError, match="no valid reply from script in 8 attempts"):
        link.Link(ScriptedPort(lambda request: [request])).read(Region.DESCRIPTION, 2)


@pytest.mark.parametrize("start", [b"TLU2\0\0\0\0", b"TLU1\xff\xff\xff\xff", b"TLU1\4\0\0\0junk"])
def test_a_board_of_another_kind_is_refused(start):
    with pytest.raises(InputError, match="this version's `tlu build`"):
        remote.RemoteTrainer(holding({Region.DESCRIPTION: start}))


@given(data=st.data())
def test_a_changed_description_is_refused_or_is_valid(data):
    board = Description(planned().settings, 9)
    assert Description.decode(board.encode()) == board
    content = json.loads(zlib.decompress(board.encode()))
    name = data.draw(st.sampled_from(sorted(content["settings"])))
    content["settings"][name] = data.draw(st.sampled_from([None, -1, 0, "x", [], 10**30, "1/0"]))
    try:
        outcome = Description.decode(zlib.compress(json.dumps(content).encode()))
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, Description) or "cannot be read" in outcome


def test_the_description_of_tables_has_their_wiring_and_not_their_weights():
    described = Description.decode(Description(KINDS["tables"], 9).encode())
    assert KINDS["tables"].init
    assert described == Description(KINDS["tables"].starting_from(None), 9)


def test_a_board_that_makes_no_progress_is_reported(monkeypatch):
    monkeypatch.setattr(remote, "LONGEST_EPOCH_SECONDS", 0.1)
    described = planned().encode()
    regions = {
        Region.DESCRIPTION: b"TLU1" + struct.pack("<I", len(described)) + described,
        Region.OUTCOME: struct.pack("<2I", State.TRAINING, 6),
    }
    with pytest.raises(MismatchError, match="hangs in epoch 7"):
        remote.RemoteTrainer(holding(regions)).wait(lambda epochs: None)


def test_bad_ports_are_named(cli, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot open --port nowhere: No such file" in cli.error("train and --port nowhere")
    assert "not a serial port" in cli.error("train and --port file")
    with Terminal() as silent:
        assert "no valid reply" in cli.error("train and --port", silent.device)
        with serial.Serial(silent.device, exclusive=True):
            assert "another program" in cli.error("train and --port", silent.device)
