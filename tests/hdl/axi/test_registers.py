from dataclasses import replace

from tests.emitted import KINDS
from tlu.hdl.axi.registers import OFFSETS, REGISTERS, fingerprint
from tlu.settings import CoreSettings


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


def test_the_fingerprint_is_the_one_in_headers_that_users_already_have():
    assert fingerprint(CoreSettings(inputs=8)) == 0x5C39CCDC
