"""The stages that turn what arrives into what the weights multiply."""

from amaranth import Module, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import ports
from tlu.hdl.arithmetic import places_of, round_off, saturate, times
from tlu.hdl.counters import count_later
from tlu.hdl.pipeline import Pipeline
from tlu.settings import CoreSettings


class Scaler(wiring.Component):
    """Applies each input's offset and gain to a converter's codes. Latency 3, a row per clock.

    `clipped` counts the inputs that did not fit the input format.
    """

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "i": In(stream.Signature(ports.row_layout(settings))),
                "o": Out(stream.Signature(ports.scaled_row_layout(settings))),
                "clipped": Out(range(settings.inputs + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        raw, held = self.settings.raw_input, self.settings.input_format
        assert raw
        gains = [gain * held.one for gain in raw.gains]
        p = _rows_between(m, self.i, self.o)
        p["centred"] = [code - at for code, at in zip(self.i.payload.x, raw.offsets, strict=True)]
        p.cut("centred")
        p["scaled"] = [
            times(x, gain.numerator) for x, gain in zip(p["centred"], gains, strict=True)
        ]
        p.cut("scaled")
        rounded = map(round_off, p["scaled"], map(places_of, gains))
        inputs, clipped = zip(*(saturate(x, held.width) for x in rounded), strict=True)
        m.d.comb += self.clipped.eq(count_later(m, clipped, p["valid"] & self.i.ready))
        p["x"] = list(inputs)
        p.cut("narrowed")
        _send(m, p, self.o, p["x"])
        return m


class Expander(wiring.Component):
    """Appends the exact products of up to `degree` inputs. Latency `degree - 1`, a row per clock."""

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        super().__init__(
            {
                "i": In(stream.Signature(ports.scaled_row_layout(settings))),
                "o": Out(stream.Signature(ports.feature_row_layout(settings))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        terms, degree = self.settings.terms, self.settings.degree

        def name(term: tuple[int, ...]) -> str:
            return "".join(f"x{k}" for k in term)

        p = _rows_between(m, self.i, self.o)
        for k, x in enumerate(self.i.payload.x):
            p[name((k,))] = x
        for length in range(2, degree + 1):
            for term in (term for term in terms if len(term) == length):
                p[name(term)] = p[name(term[:-1])] * p[name(term[-1:])]
            p.cut("products")
        one = self.settings.input_format.one
        _send(m, p, self.o, [times(p[name(t)], one ** (degree - len(t))) for t in terms])
        return m


def _beside_x(row: data.View) -> list[str]:
    return [name for name, _ in row.shape() if name != "x"]


def _rows_between(m: Module, i: stream.Interface, o: stream.Interface) -> Pipeline:
    p = Pipeline.between(m, i, o)
    for name in _beside_x(i.payload):
        p[name] = i.payload[name]
    return p


def _send(m: Module, p: Pipeline, o: stream.Interface, x: list[Value]) -> None:
    m.d.comb += o.valid.eq(p["valid"])
    m.d.comb += [o.payload[name].eq(p[name]) for name in _beside_x(o.payload)]
    m.d.comb += [out.eq(value) for out, value in zip(o.payload.x, x, strict=True)]
