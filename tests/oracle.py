"""The documented arithmetic in exact fractions and real values, with no care for speed."""

import itertools
import math
from fractions import Fraction

from tlu.spec.formats import Format


def on_paper(rows, *, rate=1, tie=0, epochs=1):
    """The plain perceptron rule from zero. Returns the weights and each epoch's mistakes."""
    weights, mistakes = [Fraction(0)] * len(rows[0]), []
    for _ in range(epochs):
        mistakes.append(0)
        for *x, target in rows:
            x = [*x, 1]
            net = sum(w * v for w, v in zip(weights, x, strict=True))
            output = int(net > 0) if net else tie
            if output != target:
                mistakes[-1] += 1
                weights = [
                    w + rate * (target - output) * v for w, v in zip(weights, x, strict=True)
                ]
    return weights, mistakes


def rounded(value, held):
    return round(value / held.step) * held.step


def frame_features(stage, samples, step):
    def fires(kernel, t):
        signed_lags = zip((1, -1, 1, -1), (0, *kernel.lags), strict=False)
        terms = [sign * samples[t - lag][kernel.channel] for sign, lag in signed_lags if lag <= t]
        return sum(terms) > kernel.threshold * step

    counts = [sum(fires(k, t) for t in range(stage.length)) - k.centre for k in stage.kernels]
    return [Fraction(round(Fraction(16 * count, 2**stage.scale)), 16) for count in counts]


class Oracle:
    """Any core, one row at a time."""

    def __init__(self, settings):
        self.s = settings
        self.weights = [
            [w * settings.weight_format.step for w in unit] for unit in settings.start_weights
        ]
        self.batch = []
        self.frame = []
        self.window = [0] * (settings.inputs * settings.window)
        self.epochs = self.updates = self.saturations = self.clipped = 0

    def present(self, raw_x, target, learn, last, reverse, shift):
        """Returns the nets and the classes, or nothing in mid-frame."""
        s, x = self.s, self._features(raw_x)
        if x is None:
            return None
        nets = [sum(w * v for w, v in zip(unit, x, strict=True)) for unit in self.weights]
        outputs = [s.tie if net == s.threshold else int(net > s.threshold) for net in nets]

        if learn and (s.spec.regression or target[0] < s.classes):
            rate = s.rate / 2 ** min(
                s.max_shift, shift + (self.epochs // s.decay if s.decay else 0)
            )
            rate *= -1 if reverse and s.reversible else 1
            factors = [
                self._factor(rate, *unit)
                for unit in zip(self._targets(target), nets, outputs, strict=True)
            ]
            if s.rule == "hebb":
                factors = [rate * (k == target[0]) for k in range(s.classes)]
            elif s.multiclass == "joint" and s.classes > 2:
                factors = self._joint_factors(rate, target[0], nets)
            self.updates += any(factors)
            x[-1] *= not s.fixed_bias
            self.batch.append([[rounded(f * v, s.weight_format) for v in x] for f in factors])
        self.epochs += last
        if last or len(self.batch) == s.batch:
            for u, unit in enumerate(self.weights):
                for j in range(len(unit)):
                    unit[j] = self._saturated(unit[j] + sum(steps[u][j] for steps in self.batch))
            self.batch = []
        return nets, self._decide(nets, outputs)

    def score(self, nets, classes):
        """How sure that result is, as a real value."""
        s, chosen = self.s, classes[0]
        if s.rule == "hebb":
            leads = [max(nets)]
        elif s.classes == 2:
            threshold = Fraction(round(s.threshold * s.spec.net_one), s.spec.net_one)
            leads = [abs(net - threshold) for net in nets]
        elif s.multiclass == "ovo":
            pairs = zip(itertools.combinations(range(s.classes), 2), nets, strict=True)
            leads = [net if b == chosen else -net for (a, b), net in pairs if chosen in (a, b)]
        else:
            leads = [nets[chosen] - net for k, net in enumerate(nets) if k != chosen]
        return max(min(leads), 0)

    def _features(self, raw_x):
        held = self.s.input_format
        x = [value * held.step for value in raw_x]
        if raw := self.s.raw_input:
            scaling = zip(raw_x, raw.offsets, raw.gains, strict=True)
            exact = [rounded((code - offset) * gain, held) for code, offset, gain in scaling]
            x = [min(max(v, held.lowest * held.step), held.highest * held.step) for v in exact]
            self.clipped += sum(a != b for a, b in zip(x, exact, strict=True))
        x = self.window = x + self.window[: -len(x)]
        if stage := self.s.frame:
            self.frame.append(x)
            if len(self.frame) < stage.length:
                return None
            x, self.frame = frame_features(stage, self.frame, held.step), []
            held = Format(64, min(stage.scale, 4))
        if tables := self.s.tables:
            bits = [x[a] + sign * x[b] > limit * held.step for a, sign, b, limit in tables.wiring]
            addresses = [bits[k : k + tables.bits] for k in range(0, len(bits), tables.bits)]
            addresses = [sum(bit << k for k, bit in enumerate(each)) for each in addresses]
            return [int(place == each) for each in addresses for place in range(2**tables.bits)]
        lengths = range(1, self.s.degree + 1)
        products = [
            math.prod(t) for n in lengths for t in itertools.combinations_with_replacement(x, n)
        ]
        return [*products, 1]

    def _targets(self, target):
        s = self.s
        if s.spec.regression:
            return [value * s.target_format.step for value in target]
        if s.classes == 2 and s.rule != "hebb":
            return target
        if s.multiclass != "ovo":
            return [int(target[0] == k) for k in range(s.classes)]
        return [{a: 0, b: 1}.get(target[0]) for a, b in itertools.combinations(range(s.classes), 2)]

    def _factor(self, rate, target, net, output):
        s = self.s
        if target is None:
            return 0
        if s.rule == "delta":
            aim = target if s.spec.regression else s.levels[target]
            return self._saturated(rounded(rate * (aim - net), s.weight_format))
        if s.margin is None:
            return rate * (target - output)
        side = 2 * target - 1
        return rate * side * (side * (net - s.threshold) <= s.margin)

    def _joint_factors(self, rate, target, nets):
        rival = max((k for k in range(len(nets)) if k != target), key=nets.__getitem__)
        if self.s.margin is None:
            updates = nets.index(max(nets)) != target
        else:
            updates = nets[target] - nets[rival] <= self.s.margin
        return [updates * rate * ((k == target) - (k == rival)) for k in range(len(nets))]

    def _saturated(self, value):
        held = self.s.weight_format
        kept = min(max(value, held.lowest * held.step), held.highest * held.step)
        self.saturations += kept != value
        return kept

    def _decide(self, nets, outputs):
        s = self.s
        if s.classes == 2 and s.rule != "hebb":
            return outputs
        if s.multiclass != "ovo":
            return [nets.index(max(nets))]
        scores = [[0, 0] for _ in range(s.classes)]
        for (a, b), net, output in zip(
            itertools.combinations(range(s.classes), 2), nets, outputs, strict=True
        ):
            scores[b if output else a][0] += 1
            scores[a][1] -= net
            scores[b][1] += net
        return [scores.index(max(scores))]
