# amaranth: UnusedElaboratable=no
"""The engines: the part of a core that holds the weights. Start reading at `engine`."""

from amaranth.lib import data

from tlu.hdl.engines.engine import Engine
from tlu.hdl.engines.folded import FoldedEngine, TableEngine
from tlu.hdl.engines.lookahead import LookaheadEngine
from tlu.hdl.engines.parallel import BatchEngine, ParallelEngine
from tlu.settings import CoreSettings


def engine_of(settings: CoreSettings, rows: data.StructLayout) -> Engine:
    kinds: dict[str, type[Engine]] = {
        "parallel": BatchEngine if settings.batch > 1 else ParallelEngine,
        "lookahead": LookaheadEngine,
        "folded": FoldedEngine,
        "tables": TableEngine,
    }
    return kinds[settings.build.engine](settings, rows)
