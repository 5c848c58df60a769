"""A core's shape: its stages and units, before any number is chosen."""

from tlu import limits
from tlu.errors import InputError
from tlu.options import CoreOptions
from tlu.settings import CoreSettings
from tlu.spec.outputs import Multiclass
from tlu.spec.rule import RuleName
from tlu.spec.stages import Comparison, Tables

TABLE_BITS = 6
USUAL_MULTICLASS: Multiclass = "joint"


def choose_shape(options: CoreOptions, *, inputs: int, classes: int, nodes: int) -> CoreSettings:
    """Its numbers are only the defaults. It comes first, to refuse an impossible size at once."""
    return CoreSettings(
        inputs=inputs,
        classes=classes,
        nodes=nodes,
        multiclass="ovo" if options.multiclass == "ovo" else "ovr",
        window=options.window or 1,
        degree=options.degree or 1,
        tables=_unwired_tables(options),
    )


def shape_of(settings: CoreSettings) -> CoreSettings:
    """The shape of a core that exists, with its wiring."""
    return CoreSettings(
        inputs=settings.inputs,
        classes=settings.classes,
        nodes=settings.nodes,
        multiclass="ovo" if settings.multiclass == "ovo" else "ovr",
        window=settings.window,
        degree=settings.degree,
        input_format=settings.input_format if settings.tables else CoreSettings.input_format,
        tables=settings.tables,
    )


def choose_multiclass(options: CoreOptions, rule: RuleName, usual: Multiclass) -> Multiclass:
    """The `usual` way, unless that is the joint rule and the units have to act alone."""
    if options.multiclass:
        return options.multiclass
    own_outputs = options.threshold is not None or options.tie is not None
    alone = rule == "delta" or own_outputs or options.lookahead
    return "ovr" if usual == "joint" and alone else usual


def require_room(shape: CoreSettings, rows: int) -> None:
    spec = shape.spec
    cells = rows * (spec.features.size + 1 + spec.units)
    most = limits.TABLE_CELLS if spec.tables else limits.CELLS
    if cells > most:
        raise InputError(f"the rows' features and nets are {cells:,} values; the limit is {most:,}")


def _unwired_tables(options: CoreOptions) -> Tables | None:
    if not options.tables:
        if options.table_bits or options.wiring_seed is not None:
            raise InputError("--table-bits and --wiring-seed go with --tables")
        return None
    bits = options.table_bits or TABLE_BITS
    return Tables(bits, (Comparison(0, 0, 0, 0),) * options.tables * bits)
