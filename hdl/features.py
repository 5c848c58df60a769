"""The stages that turn what arrives into what the weights multiply."""

from amaranth import Module, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tlu.hdl import fields, ports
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
    """Appends the products of up to `degree` inputs. Latency `degree - 1`, a row per clock."""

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


def _rows_between(m: Module, i: stream.Interface, o: stream.Interface) -> Pipeline:
    p = Pipeline.between(m, i, o)
    p["row"] = fields.unpack(i.payload) | {"x": []}
    return p


def _send(m: Module, p: Pipeline, o: stream.Interface, x: list[Value]) -> None:
    m.d.comb += o.valid.eq(p["valid"])
    m.d.comb += fields.assign(fields.unpack(o.payload), p["row"] | {"x": x})
