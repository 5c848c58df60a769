"""A spec, a part and a goal give a build: the first that fits, from the best downward."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tlu import limits
from tlu.build import Build, Tiling, costs
from tlu.build.frozen import choose_frozen_build
from tlu.build.parts import Cells, Part
from tlu.errors import InputError
from tlu.spec import Spec
from tlu.spec.stages import Products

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
            raise InputError(f"--optimize is area or speed, not {self.optimize!r}")
        if self.lanes is not None and self.lanes < 1:
            raise InputError(f"--lanes must be 1 or more, not {self.lanes}")
        if self.frozen:
            self._check_frozen(spec)
        if spec.tables:
            for option in ("pipeline", "lookahead", "logic_multipliers"):
                if getattr(self, option):
                    raise InputError(
                        f"--{option.replace('_', '-')} cannot go with --tables, which keep their "
                        "weights in RAM and multiply nothing"
                    )
        deepest = DEEPEST_PIPELINE[spec.rule.name]
        if self.pipeline is not None:
            limits.require_between("--pipeline", self.pipeline, 1, deepest)
        if self.lookahead:
            if obstacle := _against_lookahead(spec):
                raise InputError(f"--lookahead cannot go with {obstacle}")
            if self.folds(spec):
                raise InputError(
                    f"--lookahead needs a multiplier for each weight, and --lanes {self.lanes} "
                    "folds this core onto fewer: leave one of them out"
                )
            depth = self.pipeline or LOOKAHEAD_DEPTH
            limits.require_between(
                "--pipeline with --lookahead", depth, SHALLOWEST_LOOKAHEAD, deepest
            )

    def _check_frozen(self, spec: Spec) -> None:
        for option in ("pipeline", "lookahead", "logic_multipliers"):
            if getattr(self, option):
                raise InputError(
                    f"--{option.replace('_', '-')} cannot go with --frozen: choose its build "
                    "with --optimize"
                )
        if spec.tables:
            return
        if self.lanes:
            raise InputError("--lanes goes with --frozen only for --tables: use --optimize")
        weights = spec.units * spec.features.size
        if self.optimize == "speed" and weights > limits.ADDER_GRAPH_WEIGHTS:
            raise InputError(
                f"--frozen --optimize speed takes up to {limits.ADDER_GRAPH_WEIGHTS:,} weights, "
                f"and this core has {weights:,}: use --optimize area"
            )

    def folds(self, spec: Spec) -> bool:
        """Whether they ask for fewer lanes than it takes to have a whole row at once."""
        return self.lanes is not None and self.lanes < _products_per_row(spec)


def choose_build(spec: Spec, wishes: Wishes, part: Part, beside: Cells = NOTHING) -> Build:
    """The best build that fits `part`, `beside` other logic.

    Nothing is refused here, since any core can be simulated.
    """
    if wishes.frozen:
        return choose_frozen_build(spec, wishes.optimize, wishes.lanes, part)
    builds = list(_best_first(spec, wishes, part))
    likely = {build: costs.likely_cells(spec, build, part).plus(beside) for build in builds}
    for build in builds:
        if part.holds(likely[build].plus(costs.start_weight_cells(spec, build, part))):
            return build
    for build in builds:
        if part.holds(likely[build]):
            return build
    # The estimates leave room to spare, so the smallest may yet fit.
    for build in sorted(builds, key=lambda build: likely[build].luts):
        if part.holds(costs.least_cells(spec, build, part).plus(beside)):
            return build
    # It is for a simulator or for a larger FPGA, so this part bounds only its multipliers.
    return next((b for b in builds if likely[b].multipliers <= part.cells.multipliers), builds[-1])


def _best_first(spec: Spec, wishes: Wishes, part: Part) -> Iterator[Build]:
    if spec.tables:
        yield from _table_builds(spec, wishes, part)
        return
    must_be_whole = bool(wishes.lanes or wishes.pipeline or wishes.lookahead)
    if wishes.folds(spec):
        yield from _folded_builds(spec, wishes, part)
    elif must_be_whole or _products_per_row(spec) == 1:
        yield from _whole_row_builds(spec, wishes)
    else:
        if wishes.optimize != "area":
            yield from _whole_row_builds(spec, wishes)
        yield from _folded_builds(spec, wishes, part)


def _whole_row_builds(spec: Spec, wishes: Wishes) -> Iterator[Build]:
    """Those with a multiplier for every weight."""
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


def _table_builds(spec: Spec, wishes: Wishes, part: Part) -> Iterator[Build]:
    def with_lanes(lanes: int) -> Build:
        tables = spec.features.size
        tiling = Tiling.covering(spec.units, tables, height=spec.units, width=lanes)
        selecting = Build(engine="tables", tiling=tiling)
        ways = selecting, replace(selecting, compares_first=True)
        return min(ways, key=lambda build: costs.selecting_luts(spec, build))

    if wishes.lanes or wishes.optimize == "area":
        yield with_lanes(wishes.lanes or 1)
        return
    fastest = wishes.optimize == "speed"
    most = min(spec.features.size, MOST_LANES if fastest else MOST_DEFAULT_TABLE_LANES)
    yield from map(with_lanes, range(most, 0, -1))


def _fastest_tiling(spec: Spec, lanes: int) -> Tiling:
    """Of the tilings with at most so many lanes, the one with the fewest tiles."""
    # Each column of a tile has a product of inputs to form, and those stay within the lanes too.
    degree = max((stage.degree for stage in spec.stages if isinstance(stage, Products)), default=1)
    tilings = (
        Tiling.covering(
            spec.units,
            spec.weights_per_unit,
            height=height,
            width=max(1, lanes // max(height, degree - 1)),
        )
        for height in range(1, min(spec.units, lanes) + 1)
    )
    return min(tilings, key=lambda tiling: (tiling.tiles, tiling.height * tiling.width))


def _usual_depth(spec: Spec, goal: Goal | None, in_logic: bool) -> int:
    if goal == "area":
        return 1
    if spec.rule.is_delta:
        # It updates on every row, so only a batch can keep a pipeline full.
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
        return "the joint rule: give --multiclass ovr, or leave it out"
    if spec.rule.is_delta:
        return "--rule delta, whose step is not known beforehand"
    return "--batch" if spec.rule.batch > 1 else None


def _products_per_row(spec: Spec) -> int:
    return spec.units * spec.features.size
