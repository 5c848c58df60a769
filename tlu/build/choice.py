"""A spec, a part and a goal give a build: the first that fits, from the best downward."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tlu import limits
from tlu.build import Build, Tiling, costs
from tlu.build.engines import FEWEST_TILES, Engine
from tlu.build.parts import Cells, Part
from tlu.errors import OptionError, spelled
from tlu.spec import Spec
from tlu.spec.stages import Frame

Goal = Literal["area", "speed"]

DEEPEST_PIPELINE = {"perceptron": 6, "delta": 11}
LOOKAHEAD_DEPTH = 5
SHALLOWEST_LOOKAHEAD = 2
MOST_LANES = 256
MOST_DEFAULT_TABLE_LANES = 16
NOTHING = Cells()


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the user asks of a build. Each that is not `None` overrules one choice."""

    frozen: bool = False
    optimize: Goal | None = None
    lanes: int | None = None
    pipeline: int | None = None
    lookahead: bool | None = None
    logic_multipliers: bool | None = None

    def check(self, spec: Spec) -> None:
        """Refuse what no build of `spec` could do."""
        if self.optimize not in (None, "area", "speed"):
            raise OptionError("optimize", f"is area or speed, not {self.optimize!r}")
        if self.lanes is not None and self.lanes < 1:
            raise OptionError("lanes", f"must be 1 or more, not {self.lanes}")
        for option in filter(vars(self).get, ("pipeline", "lookahead", "logic_multipliers")):
            if self.frozen:
                cure = f"choose its build with {spelled('optimize')}"
                raise OptionError(option, f"cannot go with {spelled('frozen')}: {cure}")
            if spec.tables:
                reason = "which keep their weights in RAM and multiply nothing"
                raise OptionError(option, f"cannot go with {spelled('tables')}, {reason}")
        if self.frozen and not spec.tables:
            self._check_frozen_products(_products_per_row(spec))
        if self.pipeline is not None:
            shallowest = SHALLOWEST_LOOKAHEAD if self.lookahead else 1
            limits.require_option(
                "pipeline", self.pipeline, shallowest, DEEPEST_PIPELINE[spec.rule.name]
            )
        if self.lookahead and (obstacle := _against_lookahead(spec)):
            raise OptionError("lookahead", f"cannot go with {obstacle}")
        if self.lookahead and self.folds(spec):
            raise OptionError(
                "lookahead",
                f"needs a multiplier for each weight, and {spelled('lanes', self.lanes)} "
                "folds this core onto fewer: leave one of them out",
            )

    def _check_frozen_products(self, weights: int) -> None:
        if self.lanes:
            only = f"{spelled('frozen')} only for {spelled('tables')}"
            raise OptionError("lanes", f"goes with {only}: use {spelled('optimize')}")
        if self.optimize == "speed" and weights > limits.ADDER_GRAPH_WEIGHTS:
            raise OptionError(
                "frozen",
                f"{spelled('optimize', 'speed')} takes up to {limits.ADDER_GRAPH_WEIGHTS:,} "
                f"weights, and this core has {weights:,}: use {spelled('optimize', 'area')}",
            )

    def folds(self, spec: Spec) -> bool:
        """Whether `lanes` are too few to multiply a whole row at once."""
        return self.lanes is not None and self.lanes < _products_per_row(spec)


def choose_build(spec: Spec, wishes: Wishes, part: Part, beside: Cells = NOTHING) -> Build:
    """The best build that fits `part`, `beside` other logic.

    Nothing is refused here, since any core can be simulated.
    """
    builds = list((_frame_builds if spec.frame else _best_first)(spec, wishes, part))
    likely = {build: costs.likely_cells(spec, build, part).plus(beside) for build in builds}
    for build in builds:
        if part.holds(likely[build].plus(costs.start_weight_cells(spec, build, part))):
            return build
    if wishes.frozen:
        return builds[-1]
    for build in builds:  # whose start weights may be zeros, which need no ROM
        if part.holds(likely[build]):
            return build
    # The estimates leave room to spare, so the smallest may yet fit.
    for build in sorted(builds, key=lambda build: likely[build].luts):
        if part.holds(costs.least_cells(spec, build, part).plus(beside)):
            return build
    # Nothing fits, so the core is for a simulator or a larger FPGA. Keep only to the DSP blocks.
    return next((b for b in builds if likely[b].multipliers <= part.cells.multipliers), builds[-1])


def _best_first(spec: Spec, wishes: Wishes, part: Part) -> Iterator[Build]:
    must_be_whole = bool(wishes.lanes or wishes.pipeline or wishes.lookahead)
    if wishes.frozen:
        yield from _frozen_builds(spec, wishes)
    elif spec.tables:
        yield from _table_builds(spec, wishes, "tables", most_lanes=MOST_LANES)
    elif wishes.folds(spec):
        yield from _folded_builds(spec, wishes, part)
    elif must_be_whole or _products_per_row(spec) == 1:
        yield from _whole_row_builds(spec, wishes)
    else:
        whole = list(_whole_row_builds(spec, wishes))
        folded = list(_folded_builds(spec, wishes, part))
        if wishes.optimize == "area" and costs.folding_pays(spec, folded[0], whole[0], part):
            whole = []
        yield from whole + folded


def _frame_builds(spec: Spec, wishes: Wishes, part: Part) -> Iterator[Build]:
    """The kernels set the pace, so the engine need only keep up with them."""
    kernels = len(spec.frame.kernels) if spec.frame else 0
    clocks, fast = spec.rows_per_result * kernels, wishes.optimize != "area"
    if wishes.frozen:
        steps = _products_per_row(spec) * (1 if spec.tables else spec.weight_format.width)
        wishes = replace(wishes, optimize="area") if steps <= clocks else wishes
    elif not (wishes.lanes or wishes.pipeline or wishes.lookahead):
        steps = 2 * spec.features.size if spec.tables else _products_per_row(spec)
        wishes = replace(wishes, lanes=math.ceil(steps / clocks))
    for build in _best_first(spec, wishes, part):
        faster = replace(build, history_copies=Frame.LAGS)
        start_weights = costs.start_weight_cells(spec, faster, part)
        fits = part.holds(costs.likely_cells(spec, faster, part).plus(start_weights))
        yield faster if fast and fits else replace(build, history_copies=1)


def _whole_row_builds(spec: Spec, wishes: Wishes) -> Iterator[Build]:
    """The builds with a multiplier for every weight."""
    whole = Tiling(groups=1, chunks=1, height=spec.units, width=spec.features.size)
    for_speed = wishes.optimize == "speed" and not _against_lookahead(spec) and wishes.pipeline != 1
    if wishes.lookahead or (wishes.lookahead is None and for_speed):
        usual = SHALLOWEST_LOOKAHEAD if wishes.optimize == "area" else LOOKAHEAD_DEPTH
        depth = wishes.pipeline or usual
        for in_logic in _kinds_of_multiplier(wishes):
            for on_dsp in [0] if in_logic else reversed(range(depth)):
                yield Build(
                    engine="lookahead",
                    tiling=whole,
                    depth=depth,
                    logic_multipliers=in_logic,
                    overlaps_on_dsp=on_dsp,
                )
    if not wishes.lookahead:
        for in_logic in _kinds_of_multiplier(wishes):
            depth = wishes.pipeline or _usual_depth(spec, wishes.optimize, in_logic)
            yield Build(engine="parallel", tiling=whole, depth=depth, logic_multipliers=in_logic)


def _folded_builds(spec: Spec, wishes: Wishes, part: Part) -> Iterator[Build]:
    most = min(_products_per_row(spec) - 1, MOST_LANES)
    if wishes.lanes or wishes.optimize == "area":
        lane_counts = [wishes.lanes or 1]
    elif part.cells.multipliers and _kinds_of_multiplier(wishes) == [False]:
        lane_counts = list(range(min(most, part.cells.multipliers), 0, -1))
    else:
        lane_counts = list(range(most, 0, -1))
    for tiling in dict.fromkeys(_fastest_tiling(spec, lanes) for lanes in lane_counts):
        for in_logic in _kinds_of_multiplier(wishes):
            yield Build(engine="folded", tiling=tiling, logic_multipliers=in_logic)


def _frozen_builds(spec: Spec, wishes: Wishes) -> Iterator[Build]:
    if wishes.lanes or (spec.tables and wishes.optimize != "area"):
        yield from _table_builds(spec, wishes, "table_roms", most_lanes=spec.features.size)
    elif wishes.optimize != "area" and _products_per_row(spec) <= limits.ADDER_GRAPH_WEIGHTS:
        yield _by_chunks(spec, "adders", lanes=spec.features.size)
    if not wishes.lanes and (spec.tables or wishes.optimize != "speed"):
        yield _by_chunks(spec, "serial", lanes=1)


def _table_builds(spec: Spec, wishes: Wishes, engine: Engine, most_lanes: int) -> Iterator[Build]:
    tables = spec.features.size
    most = {"area": 1, None: MOST_DEFAULT_TABLE_LANES, "speed": most_lanes}[wishes.optimize]
    # More lanes help only where they save a clock.
    useful = dict.fromkeys(math.ceil(tables / clocks) for clocks in range(1, tables + 1))
    for lanes in [wishes.lanes] if wishes.lanes else (lanes for lanes in useful if lanes <= most):
        yield _by_chunks(spec, engine, lanes)


def _by_chunks(spec: Spec, engine: Engine, lanes: int) -> Build:
    """An engine that gives `lanes` features to all the units at once."""
    fewest = FEWEST_TILES if engine == "tables" else 1  # a frozen engine writes no tile back
    chunks = max(math.ceil(spec.features.size / lanes), fewest)
    tiling = Tiling(1, chunks, height=spec.units, width=math.ceil(spec.features.size / chunks))
    selecting = Build(engine=engine, tiling=tiling)
    if not spec.tables:
        return selecting
    # Of the two ways to make addresses, take the smaller. One chunk leaves nothing to select.
    comparing = replace(selecting, compares_first=True)
    ways = [comparing] if chunks == 1 else [selecting, comparing]
    return min(ways, key=lambda build: costs.selecting_luts(spec, build))


def _fastest_tiling(spec: Spec, lanes: int) -> Tiling:
    """Of the tilings with at most so many lanes, the one with the fewest tiles."""
    # Each column of a tile has a product of inputs to form, whose multipliers count as lanes too.
    tilings = (
        Tiling.covering(
            spec.units,
            spec.weights_per_unit,
            height=height,
            width=max(1, lanes // max(height, spec.degree - 1)),
        )
        for height in range(1, min(spec.units, lanes) + 1)
    )
    return min(tilings, key=lambda tiling: (tiling.tiles, tiling.height * tiling.width))


def _usual_depth(spec: Spec, goal: Goal | None, in_logic: bool) -> int:
    if goal == "area":
        return 1
    if spec.rule.is_delta:
        # The delta rule updates on every row, so only a batch can keep a pipeline full.
        return 1 if spec.rule.batch < 8 else 10 + in_logic
    return 6 if spec.outputs.joint else 4 + in_logic


def _kinds_of_multiplier(wishes: Wishes) -> list[bool]:
    """Whether to multiply in logic. For speed, LUTs may stand in where DSP blocks run out."""
    if wishes.logic_multipliers is not None:
        return [wishes.logic_multipliers]
    return [False, True] if wishes.optimize == "speed" else [False]


def _against_lookahead(spec: Spec) -> str | None:
    """What rules lookahead out, if anything does."""
    if spec.outputs.joint:
        return f"the joint rule: give {spelled('multiclass', 'ovr')}, or leave it out"
    if spec.rule.is_delta:
        return f"{spelled('rule', 'delta')}, whose step is not known beforehand"
    return spelled("batch") if spec.rule.batch > 1 else None


def _products_per_row(spec: Spec) -> int:
    return spec.units * spec.features.size
