"""What the proofs hold the core to: the rule in one clock, sharing no logic with the engines.

For the perceptron rule that is `tlu.hdl.Perceptron` itself, once for each unit. What it leaves out
(rounding, batches, tables, the other rules) is written here in the same way.
Amaranth widens every sum and product, so nothing can wrap.
"""

from fractions import Fraction
from typing import NamedTuple

from amaranth import Cat, Const, Mux, Signal, signed

from tlu.hdl import Perceptron


class Due(NamedTuple):
    nets: list
    decision: object
    moves: list
    weights: list


def yardstick(m, settings, row, taken):
    """The result for `row`, at once. It learns from the row if that is `taken`."""
    target, classes = row.controls.target, settings.classes
    compete = classes > 2 or settings.rule == "hebb"
    learns = row.controls.learn & (target < classes if compete else 1)
    targets = [target == k for k in range(classes)] if compete else list(target)
    whole_numbers = settings.spec.net_one == settings.rate.denominator == 1
    plain = settings.rule == "perceptron" and settings.batch == 1 and not settings.tables
    if plain and whole_numbers and not settings.spec.outputs.joint:
        nets, moves, weights = _perceptrons(m, settings, row.x, targets, learns, taken)
    else:
        nets, moves, weights = _other_rules(m, settings, row, targets, learns, taken)
    decision = _highest(nets)[0] if compete else Cat(_fires(settings, net) for net in nets)
    return Due(nets, decision, moves, weights)


def hebb_score(nets):
    highest = _highest(nets)[1]
    return Mux(highest < 0, 0, highest)


def clamped(value, held):
    return Mux(value > held.highest, held.highest, Mux(value < held.lowest, held.lowest, value))


def _perceptrons(m, settings, x, targets, learns, taken):
    units = []
    for start, target in zip(settings.start_weights, targets, strict=True):
        unit = Perceptron(
            start,
            input_bits=settings.input_format.width,
            weight_bits=settings.weight_format.width,
            rate=int(settings.rate),
            threshold=int(settings.threshold),
            tie=settings.tie,
            margin=None if settings.margin is None else int(settings.margin),
        )
        m.submodules += unit
        m.d.comb += [unit.x.eq(Cat(x)), unit.target.eq(target), unit.learn.eq(learns & taken)]
        units.append(unit)
    moves = [learns & (unit.error != 0) for unit in units]
    return [unit.net for unit in units], moves, [w for unit in units for w in unit.weights]


def _other_rules(m, settings, row, targets, learns, taken):
    spec, held, x = settings.spec, settings.weight_format, _features(settings, row.x)
    units = [[Signal(signed(held.width), init=w) for w in unit] for unit in settings.start_weights]
    nets = [sum(w * x_j for w, x_j in zip(unit, x, strict=True)) for unit in units]

    gain = settings.rate * held.one / spec.feature_one
    if settings.rule == "delta":
        gain = Fraction(1, spec.feature_one)
        aims = [Mux(target, spec.net_one, -spec.net_one) for target in targets]
        misses = [aim - net for aim, net in zip(aims, nets, strict=True)]
        errors = [clamped(_rounded(miss, settings.rate * gain), held) for miss in misses]
    elif settings.rule == "hebb":
        errors = targets
    elif spec.outputs.joint:
        errors = _joint_errors(settings, nets, targets)
    else:
        errors = [t - _fires(settings, net) for t, net in zip(targets, nets, strict=True)]
    errors = [Mux(learns, error, 0) for error in errors]

    ends_batch = Const(1)
    if settings.batch > 1:
        in_batch = Signal(range(settings.batch))
        ends_batch = row.controls.last | (in_batch + learns == settings.batch)
        with m.If(taken):
            m.d.sync += in_batch.eq(Mux(ends_batch, 0, in_batch + learns))
    for unit, error in zip(units, errors, strict=True):
        for weight, x_j in zip(unit, x, strict=True):
            total = _rounded(error * x_j, gain)
            if settings.batch > 1:
                so_far = Signal(signed(len(total) + settings.batch.bit_length()))
                total = so_far + total
                with m.If(taken):
                    m.d.sync += so_far.eq(Mux(ends_batch, 0, total))
            with m.If(taken & ends_batch):
                m.d.sync += weight.eq(clamped(weight + total, held))
    return nets, [error != 0 for error in errors], [w for unit in units for w in unit]


def _features(settings, x):
    if not (tables := settings.tables):
        return [*x, Const(settings.spec.feature_one)]
    bits = Cat(x[first] + sign * x[second] > limit for first, sign, second, limit in tables.wiring)
    addresses = [bits.word_select(table, tables.bits) for table in range(tables.count)]
    return [address == place for address in addresses for place in range(tables.places)]


def _joint_errors(settings, nets, targets):
    below_all = -(2 ** len(nets[0]))
    pairs = list(zip(targets, nets, strict=True))
    rival, rival_net = _highest([Mux(is_target, below_all, net) for is_target, net in pairs])
    if settings.margin is None:
        updates = ~Cat(targets).bit_select(_highest(nets)[0], 1)
    else:
        target_net = sum(Mux(is_target, net, 0) for is_target, net in pairs)
        updates = target_net - rival_net <= int(settings.margin * settings.spec.net_one)
    return [Mux(updates, is_target - (rival == k), 0) for k, is_target in enumerate(targets)]


def _highest(nets):
    place, best = Const(0), nets[0]
    for k, net in enumerate(nets[1:], 1):
        place, best = Mux(net > best, k, place), Mux(net > best, net, best)
    return place, best


def _fires(settings, net):
    threshold = int(settings.threshold * settings.spec.net_one)
    return net >= threshold if settings.tie else net > threshold


def _rounded(value, gain):
    """`value * gain`, to the nearest integer and to the even one on a tie."""
    places = gain.denominator.bit_length() - 1
    exact = value * gain.numerator
    if not places:
        return exact
    whole = exact.shift_right(places)
    twice_the_rest = (exact - whole.shift_left(places)).shift_left(1)
    return whole + (twice_the_rest + whole[0] > gain.denominator)
