"""What a build will take of a part, worked out before any tool runs."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tlu.build import ROWS_QUEUED, Build
from tlu.build.parts import Cells, Part
from tlu.spec import Spec
from tlu.spec.stages import Window

LUTS_PER_PRODUCT_BIT = {"least": 0.5, "star": 3, "booth": 1.5}
"""For each pair of operand bits: at the least, as Yosys builds `*`, and as our adders do."""
LUTS_PER_CONSTANT_PRODUCT_BIT = 0.5
"""The same in a frozen core's adder graph."""
LUTS_PER_WEIGHT_BIT = 8
"""About what it takes to sum, update and read out one bit of a weight that is in use."""
LUTS_PER_OVERLAP_BIT = 1.5
"""For each bit of an adder that lookahead brings."""
LUTS_PER_CHOICE = 0.7
"""For each bit that goes into a multiplexer."""
LUTS_PER_ROM_BIT = 0.1
KERNEL_BITS, UNIT_BITS = 56, 28
"""About the width of a word in the ROM of kernels, and in the ROM of threshold units."""
LUTS_TO_FOLD, LUTS_TO_FOLD_WITH_BLOCKS = 250, 380
"""What folding must save to be worth its own logic, and on an iCE40 two RAM blocks besides."""
COMFORTABLE = 0.7
"""The share of the LUTs that a design can fill and still be routed quickly."""


class Multipliers(NamedTuple):
    """`count` products that are formed at once, of operands that are so many bits wide."""

    count: int  # type: ignore[assignment]
    left: int
    right: int
    in_logic: bool = False


class Ram(NamedTuple):
    """`count` memories of one size."""

    count: int  # type: ignore[assignment]
    depth: int
    width: int


def least_cells(spec: Spec, build: Build, part: Part) -> Cells:
    """A floor under what synthesis will report. A core that exceeds a part by it cannot fit."""
    dsp_blocks, in_luts = _share_out(spec, build, part)
    product_bits = sum(each.count * each.left * each.right for each in in_luts)
    luts = int(product_bits * LUTS_PER_PRODUCT_BIT["least"])
    ram_blocks = sum(ram.count * part.ram_blocks(ram.depth, ram.width) for ram in rams(spec, build))
    return Cells(luts, _register_bits(spec, build), dsp_blocks, ram_blocks)


def likely_cells(spec: Spec, build: Build, part: Part) -> Cells:
    """An estimate with room to spare, by which to choose among builds."""
    least, tiling = least_cells(spec, build, part), build.tiling
    least = least.plus(Cells(ram_blocks=_wiring_blocks(spec, part)))
    if build.frozen:
        return least.plus(_constant_weight_cells(spec, build, part))
    luts = float(LUTS_PER_WEIGHT_BIT * tiling.height * tiling.width * spec.weight_format.width)
    for each in _share_out(spec, build, part)[1]:
        per_bit = LUTS_PER_PRODUCT_BIT["booth" if each.in_logic else "star"]
        luts += per_bit * each.count * each.left * each.right
    if build.weights_in_ram:
        luts += selecting_luts(spec, build)
    shares_comparators = not (build.compares_first or spec.frame)
    if spec.tables and shares_comparators and part.family.flip_flops_take_luts:
        # With few inputs to choose among, the comparators' registers outnumber their LUTs.
        luts = max(luts, 12 * build.lanes * spec.tables.bits * spec.vectors[-2].format.width)
    luts /= COMFORTABLE
    if build.engine == "lookahead":  # a close estimate, which needs no more room
        luts += _overlap_luts(spec, build, part)
    return least._replace(luts=int(luts))


def folding_pays(spec: Spec, folded: Build, whole: Build, part: Part) -> bool:
    """Whether a folded core is smaller, for all its queue, counters and pipeline registers."""
    saved = likely_cells(spec, whole, part).luts - likely_cells(spec, folded, part).luts
    return saved > (LUTS_TO_FOLD_WITH_BLOCKS if part.family.flip_flops_take_luts else LUTS_TO_FOLD)


def start_weight_cells(spec: Spec, build: Build, part: Part) -> Cells:
    """The ROM in which a folded core keeps its start weights for a reset, unless they are 0."""
    if build.engine != "folded":
        return Cells()
    tiling = build.tiling
    word = tiling.height * spec.weight_format.width
    return Cells(ram_blocks=tiling.width * part.rom_blocks(tiling.tiles, word))


def least_start_blocks(spec: Spec, build: Build, part: Part, start: Sequence[Sequence[int]]) -> int:
    """A floor under that ROM's blocks. Synthesis drops each bit that is the same in every word."""
    if build.engine != "folded":
        return 0
    tiling, bits, blocks = build.tiling, range(spec.weight_format.width), 0
    for lane in range(tiling.width):
        varying = 0
        for place in range(tiling.height):
            units = start[place :: tiling.height]
            weights = {weight for unit in units for weight in unit[lane :: tiling.width]}
            varying += sum(len({weight >> bit & 1 for weight in weights}) > 1 for bit in bits)
        blocks += part.rom_blocks(tiling.tiles, varying)
    return blocks


def multipliers(spec: Spec, build: Build) -> Iterator[Multipliers]:
    """Every place where two variables are multiplied."""
    if spec.tables:
        return
    weight, feature = spec.weight_format.width, spec.features.format.width
    if not build.frozen:
        yield Multipliers(build.lanes, weight, feature, build.logic_multipliers)
    if spec.rule.is_delta and not build.frozen:
        yield Multipliers(build.lanes, weight, feature)
    if build.engine == "lookahead":
        assert build.depth
        in_logic = build.depth - 1 - build.overlaps_on_dsp
        step = weight if spec.rule.max_shift or spec.rule.rate != 1 else feature
        yield Multipliers(build.overlaps_on_dsp * spec.features.size, step, feature)
        yield Multipliers(in_logic * spec.features.size, step, feature, in_logic=True)
    for length in range(2, spec.degree + 1):
        inputs, input_bits = spec.vectors[-2].size, spec.vectors[-2].format.width
        of_this_length = math.comb(inputs + length - 1, length)
        count = build.tiling.width if build.weights_in_ram else of_this_length
        yield Multipliers(count, (length - 1) * input_bits, input_bits)


def rams(spec: Spec, build: Build) -> Iterator[Ram]:
    """A frame's memories; the weights, if they are in RAM; and the rows that wait for them."""
    if frame := spec.frame:
        channels, sample = spec.vectors[spec.stages.index(frame)]
        yield Ram(build.history_copies, channels * frame.history, sample.width)
        # The counts, and for tables a copy for each operand of their comparator.
        yield Ram(3 if spec.tables else 1, len(frame.kernels), frame.format.width)
    if build.frozen or not build.weights_in_ram:
        return
    tiling = build.tiling
    places = spec.tables.places if spec.tables else 1
    yield Ram(tiling.width, tiling.tiles * places, tiling.height * _bits_per_weight(spec))
    # An update and the next row's sum read the queue together, unless there are tables.
    chunk = tiling.width * spec.features.format.width
    yield Ram(1 if spec.tables else 2, ROWS_QUEUED * tiling.chunks, chunk)


def _wiring_blocks(spec: Spec, part: Part) -> int:
    """The ROMs that hold a frame's kernels, and the threshold units of the tables after it."""
    if not spec.frame:
        return 0
    units = len(spec.tables.wiring) if spec.tables else 0
    return part.rom_blocks(len(spec.frame.kernels), KERNEL_BITS) + part.rom_blocks(units, UNIT_BITS)


def selecting_luts(spec: Spec, build: Build) -> float:
    """What it takes to make a chunk of features per clock from a whole row."""
    if spec.frame and spec.degree == 1:  # its counts never form a whole row
        return 0
    if spec.degree == 1 and not spec.tables:
        return LUTS_PER_CHOICE * spec.features.size * spec.features.format.width
    inputs, input_bits = spec.vectors[-2].size, spec.vectors[-2].format.width
    one_operand = LUTS_PER_CHOICE * inputs * input_bits
    one_operand += LUTS_PER_ROM_BIT * build.tiling.chunks * inputs.bit_length()
    if not (tables := spec.tables):
        return build.tiling.width * spec.degree * one_operand
    operands = 2 if any(unit.sign for unit in tables.wiring) else 1
    comparator = 1 if operands * input_bits <= 4 else operands * (input_bits + 2)
    if build.compares_first:
        return len(tables.wiring) * (comparator + LUTS_PER_CHOICE)
    threshold = LUTS_PER_ROM_BIT * build.tiling.chunks * input_bits
    return build.lanes * tables.bits * (operands * (one_operand + input_bits + 2) + threshold)


def _constant_weight_cells(spec: Spec, build: Build, part: Part) -> Cells:
    """A frozen core's adder graph, or its tables' ROMs with their addresses and adders."""
    word, lanes = spec.units * spec.weight_format.width, build.tiling.width
    blocks, luts = 0, LUTS_PER_CONSTANT_PRODUCT_BIT * lanes * word * spec.features.format.width
    if spec.tables:
        depth = build.tiling.chunks * spec.tables.places
        blocks = lanes * part.rom_blocks(depth, word)
        rom_luts = 0 if blocks else LUTS_PER_ROM_BIT * lanes * depth * word
        luts = selecting_luts(spec, build) + rom_luts + lanes * word
    return Cells(luts=int(luts / COMFORTABLE), ram_blocks=blocks)


def _overlap_luts(spec: Spec, build: Build, part: Part) -> float:
    """For each row ahead: adding up its overlap, which each unit then signs, selects and adds."""
    assert build.depth
    adders = (build.depth - 1) * (spec.features.size + 3 * spec.units)
    per_bit = LUTS_PER_OVERLAP_BIT + part.family.flip_flops_take_luts  # overlaps wait in registers
    return per_bit * adders * (spec.weight_format.width + spec.features.format.width)


def _share_out(spec: Spec, build: Build, part: Part) -> tuple[int, list[Multipliers]]:
    """The DSP blocks that the products take, and the products that are left to LUTs."""
    blocks, in_luts, family = 0, [], part.family
    for each in multipliers(spec, build):
        too_small = each.left + each.right < family.least_dsp_product
        if each.in_logic or too_small or not part.cells.multipliers:
            in_luts.append(each)
        else:
            # A last slice of one bit is left to LUTs.
            slices = (math.ceil((bits - 1) / family.dsp_width) for bits in (each.left, each.right))
            blocks += each.count * math.prod(slices)
    return blocks, in_luts


def _bits_per_weight(spec: Spec) -> int:
    """A batch keeps a wider running sum beside each weight."""
    width, batch = spec.weight_format.width, spec.rule.batch
    return width if batch == 1 else 2 * width + batch.bit_length()


def _register_bits(spec: Spec, build: Build) -> int:
    """A row, and the weights unless they are in RAM."""
    if build.frozen:  # which may have no use for most of a row
        return 0
    kept = [spec.inputs]
    kept += [v for s, v in zip(spec.stages, spec.vectors[1:], strict=True) if isinstance(s, Window)]
    row = 0 if spec.tables else kept[-1].size * kept[-1].format.width  # wiring may skip inputs
    if build.weights_in_ram:
        return row
    return row + spec.units * spec.weights_per_unit * _bits_per_weight(spec)
