from dataclasses import replace

from tests.emitted import KINDS
from tlu.hdl.axi.registers import OFFSETS, REGISTERS, fingerprint


def test_the_manual_shows_the_register_table(pytestconfig):
    rows = [
        f"| 0x{OFFSETS[r.name]:02X} | `{r.name}` | {r.access} | {r.meaning} |" for r in REGISTERS
    ]
    page = (pytestconfig.rootpath / "docs/axi.md").read_text().splitlines()
    shown = [line for line in page if line.startswith("| 0x")]
    assert shown == rows, "docs/axi.md should have:\n" + "\n".join(rows)


def test_the_fingerprint_tells_cores_apart_but_not_their_weights_or_how_they_are_built():
    assert len(set(map(fingerprint, KINDS.values()))) == len(KINDS)
    folded = KINDS["folded"]
    rebuilt = replace(folded, init=None, lanes=5, logic_multipliers=True, counter_width=40)
    assert fingerprint(rebuilt) == fingerprint(folded)
