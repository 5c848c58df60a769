"""The learning rule in one clock, as the proofs' yardstick. It shares no logic with `tlu.hdl`.

Amaranth widens every sum and product, so nothing here can wrap.
"""

from fractions import Fraction

from amaranth import Cat, Const, Mux, Signal, signed


def rounded(value, gain):
    """`value * gain`, to the nearest integer and to the even one on a tie."""
    places = gain.denominator.bit_length() - 1
    exact = value * gain.numerator
    if not places:
        return exact
    whole = exact.shift_right(places)
    twice_the_rest = (exact - whole.shift_left(places)).shift_left(1)
    return whole + (twice_the_rest + whole[0] > gain.denominator)


def clamped(value, held):
    return Mux(value > held.highest, held.highest, Mux(value < held.lowest, held.lowest, value))


class OneClockRule:
    """Gives `nets` and `decision` for `row` at once, and learns from it if it is `taken`.

    It knows two-class nodes and one-vs-rest, both rules, and batches.
    """

    def __init__(self, m, settings, row, taken):
        self.m, self.settings = m, settings
        self.x = [*row.x, Const(settings.spec.feature_one)]
        self.learns = row.learn & (row.target < settings.classes if settings.classes > 2 else 1)
        self.taken, self.ends_batch = taken, Const(1)
        self.nets, self.weights, self.moves = [], [], []

        if settings.batch > 1:
            in_batch = Signal(range(settings.batch))
            self.ends_batch = row.last | (in_batch + self.learns == settings.batch)
            with m.If(taken):
                m.d.sync += in_batch.eq(Mux(self.ends_batch, 0, in_batch + self.learns))

        for unit, starts in enumerate(settings.start_weights):
            self._unit(starts, row.target == unit if settings.classes > 2 else row.target[unit])

        self.decision = Cat(map(self._fires, self.nets))
        if settings.classes > 2:
            self.decision, best = 0, self.nets[0]
            for unit, net in enumerate(self.nets[1:], 1):
                self.decision, best = (
                    Mux(net > best, unit, self.decision),
                    Mux(net > best, net, best),
                )

    def _fires(self, net):
        threshold = int(self.settings.threshold * self.settings.spec.net_one)
        return net >= threshold if self.settings.tie else net > threshold

    def _unit(self, starts, one):
        m, settings, held = self.m, self.settings, self.settings.weight_format
        weights = [Signal(signed(held.width), init=start, name="weight") for start in starts]
        net = sum(weight * x for weight, x in zip(weights, self.x, strict=True))
        self.nets.append(net)
        self.weights += weights
        for weight, step in zip(weights, self._steps(net, one), strict=True):
            total = step
            if settings.batch > 1:
                so_far = Signal(signed(len(step) + settings.batch.bit_length()))
                total = so_far + step
                with m.If(self.taken):
                    m.d.sync += so_far.eq(Mux(self.ends_batch, 0, total))
            new = clamped(weight + total, held)
            with m.If(self.taken & self.ends_batch):
                m.d.sync += weight.eq(new)

    def _steps(self, net, one):
        settings = self.settings
        per_feature = Fraction(1, settings.spec.feature_one)
        if settings.rule == "delta":
            miss = Mux(one, settings.spec.net_one, -settings.spec.net_one) - net
            error = clamped(rounded(miss, settings.rate * per_feature), settings.weight_format)
            factor, gain = Mux(self.learns, error, 0), per_feature
        else:
            wrong = self._fires(net) != one
            if settings.margin is not None:
                distance = net - int(settings.threshold * settings.spec.net_one)
                wrong = Mux(one, distance, -distance) <= int(
                    settings.margin * settings.spec.net_one
                )
            factor = Mux(self.learns & wrong, Mux(one, 1, -1), 0)
            gain = settings.rate * settings.weight_format.one * per_feature
        self.moves.append(factor != 0)
        return [rounded(factor * x, gain) for x in self.x]
