"""The few signals of a waveform that are worth seeing, listed for GTKWave and for Surfer."""

import io
import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from vcd.gtkw import GTKWSave

from tlu.files import write_atomically

MARK = "Written by tlu train --vcd. Delete this line, and it will leave the file alone."
MOST_OF_A_KIND = 12

# Each pattern matches the end of a signal's path. True is for signed values.
WORTH_SEEING = {
    "Clock": {r"core\.clk": False},
    "Rows": {
        r"scheduler\.i__(valid|ready)": False,
        r"engine(\.pipeline)?\.(row_s0_x|x_s1)_\d+": True,
        r"engine(\.pipeline)?\.(row_s0_controls|controls_s1)_target(_\d+)?": False,
    },
    "Pipeline": {
        r"engine(\.pipeline)?\.(valid_s\d+|replaying)": False,
        r"sweeper\.(sums|updates|tile)": False,
        r"engine\.updated": False,
    },
    "Weights": {r"engine(\.pipeline)?\.weight_\d+_\d+": True},
    "Results": {
        r"decision\.i__valid": False,
        r"(decision\.pipeline\.net_s0|engine\.result)_\d+": True,
        r"decision(\.pipeline)?\.output_s0_\d+": False,
    },
}


class Signal(NamedTuple):
    path: str
    width: int
    signed: bool


def lists_beside(vcd: Path) -> list[Path]:
    """Where the lists go. One that its user has saved or made their own stays as it is."""
    paths = [vcd.with_suffix(".gtkw"), vcd.with_suffix(".sucl")]
    return [p for p in paths if not p.exists() or (p.is_file() and MARK.encode() in p.read_bytes())]


def write_lists(vcd: Path) -> list[Path]:
    """Write the lists for a finished waveform, and return their paths."""
    if not vcd.is_file():  # such as /dev/stdout
        return []
    with vcd.open() as file:
        header = list(takewhile(lambda line: "$enddefinitions" not in line, file))
    groups = _worth_seeing(_widths_declared(header))
    content = {".gtkw": _for_gtkwave(header, groups), ".sucl": _for_surfer(groups)}
    for path in (paths := lists_beside(vcd)):
        write_atomically(path, content[path.suffix])
    return paths


def _widths_declared(header: list[str]) -> dict[str, int]:
    """By path. The two simulators nest and spell their signals differently."""
    scopes, widths = [], {}
    for line in header:
        match line.split():
            case ["$scope", _, name, _]:
                scopes.append(name)
            case ["$upscope", _]:
                scopes.pop()
            case ["$var", _, width, _, name, *_]:
                widths[".".join([*scopes, name])] = int(width)
    return widths


def _worth_seeing(widths: dict[str, int]) -> dict[str, list[Signal]]:
    groups: dict[str, list[Signal]] = {}
    for title, patterns in WORTH_SEEING.items():
        for pattern, signed in patterns.items():
            # A signal is declared again in each module that uses it, so one path is kept per name.
            paths = {p.rpartition(".")[2]: p for p in widths if re.search(rf"\.{pattern}$", p)}
            for name in sorted(paths, key=_in_numeric_order)[:MOST_OF_A_KIND]:
                signal = Signal(paths[name], widths[paths[name]], signed)
                groups.setdefault(title, []).append(signal)
    return groups


def _in_numeric_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(6), name)


def _for_gtkwave(header: list[str], groups: dict[str, list[Signal]]) -> str:
    text = io.StringIO()
    save = GTKWSave(text)
    save.comment(MARK)
    # About 30 clocks across the window. The zoom is a power of two of the file's unit of time.
    save.zoom_markers(-26 if "$timescale 1 fs $end\n" in header else -6)
    for title, signals in groups.items():
        save.blank(title)
        for path, width, signed in signals:
            bits = f"[{width - 1}:0]" if width > 1 else ""
            save.trace(path + bits, datafmt="signed" if signed else "dec")
    return text.getvalue()


def _for_surfer(groups: dict[str, list[Signal]]) -> str:
    items: list[str] = []
    formats = []
    for title, signals in groups.items():
        items.append(f"divider_add {title}")
        for signal in signals:
            if signal.signed:
                formats += [f"item_focus {_surfer_index(len(items))}", "item_set_format Signed"]
            items.append(f"variable_add {signal.path}")
    return "\n".join([f"# {MARK}", *items, *formats, "item_unfocus", ""])


def _surfer_index(index: int) -> str:
    """Surfer counts its lines in hexadecimal, with the letters a to p for digits."""
    return "".join(chr(ord("a") + int(digit, 16)) for digit in f"{index:x}")
