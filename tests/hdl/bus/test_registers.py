from dataclasses import replace

import pytest

from tests.emitted import KINDS
from tlu.hdl.bus.records import Records
from tlu.hdl.bus.registers import register_table
from tlu.settings import CoreSettings
from tlu.spec.stages import Comparison, Tables


def table_of(settings):
    return register_table(settings, Records.of(settings.spec))


def fingerprint(settings):
    return table_of(settings)[0x04].constant


def test_the_manual_shows_the_register_table(pytestconfig):
    rows = [
        f"| 0x{offset:02X} | `{r.name}` | {r.access} | {r.meaning} |"
        for offset, r in table_of(KINDS["parallel"]).items()
    ]
    page = (pytestconfig.rootpath / "docs/bus.md").read_text().splitlines()
    shown = [line for line in page if line.startswith("| 0x")]
    assert shown == rows, "docs/bus.md should have:\n" + "\n".join(rows)


def test_released_offsets_stay():
    released = """
        ID FINGERPRINT HOLD HELD UNIT INDEX WORD WEIGHT SHIFT CLEAR UPDATES SATURATIONS CLIPPED
        INPUTS CLASSES NODES UNITS DEGREE WEIGHTS_PER_UNIT WORDS_PER_WEIGHT BASE INPUT_BITS
        INPUT_PLACES WEIGHT_BITS WEIGHT_PLACES RAW_BITS MAX_SHIFT ROW_BYTES RESULT_BYTES
    """
    table = table_of(KINDS["parallel"])
    assert [table[offset].name for offset in range(0, 0x74, 4)] == released.split()
    assert max(table) < 256


def test_the_fingerprint_tells_cores_apart_down_to_one_threshold():
    wired = KINDS["tables"]
    first, *others = wired.tables.wiring
    wiring = (first._replace(threshold=first.threshold + 1), *others)
    cores = [*KINDS.values(), replace(wired, tables=replace(wired.tables, wiring=wiring))]
    assert len(set(map(fingerprint, cores))) == len(cores)


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"init": ((1,) * 9,)},
        {"lanes": 2},
        {"pipeline": 2},
        {"lookahead": True},
        {"logic_multipliers": True},
        {"optimize": "area"},
        {"part": "up5k"},
        {"counter_width": 40},
    ],
    ids=str,
)
def test_the_fingerprint_is_the_one_in_users_headers_however_the_core_is_built(choice):
    assert fingerprint(CoreSettings(inputs=8, **choice)) == 0x0F6209A1


def test_the_fingerprint_of_stages_stays_too():
    assert fingerprint(KINDS["raw-degree"]) == 0xAC14D3DD
    assert fingerprint(KINDS["joint-window"]) == 0x70E5124C
    tables = Tables(2, (Comparison(0, 0, 0, 5), Comparison(1, -1, 0, -3)))
    assert fingerprint(CoreSettings(inputs=2, tables=tables)) == 0xFF5D9805
