"""The stream contract, checked on a log of the ports, a clock at a time."""

from tlu.hdl import ports
from tlu.verify.script import Fault, Script

SITUATIONS = ("idles", "stalls", "resets_in_flight")


class Monitor:
    """`see` raises `Fault` on the first clock that breaks a rule."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.clocks = self.sent = self.received = 0
        self.reached = dict.fromkeys(SITUATIONS, 0)
        self._held: list[str] | None = None
        self._class_bits = ports.class_shape(script.settings.spec).width // script.settings.nodes
        self._net_bits = ports.net_shape(script.settings.spec).width

    def see(self, line: str) -> None:
        handshake, *result = line.split()
        rst, i_valid, i_ready, o_valid, o_ready = list(handshake)
        self.clocks += 1
        if rst == "1":
            self._see_reset(i_ready)
            return
        for name, bit in (("i_ready", i_ready), ("o_valid", o_valid)):
            if bit not in "01":
                raise self.fault(f"{name} is {bit.upper()}")
        if self._held and (o_valid, result) != ("1", self._held):
            changed = "the result changed" if o_valid == "1" else "o_valid fell"
            raise self.fault(f"the result was not held until taken: {changed} during a stall")

        self.sent += i_valid == i_ready == "1"
        self.reached["idles"] += (i_valid, i_ready) == ("0", "1")
        self.reached["stalls"] += (o_valid, o_ready) == ("1", "0")
        self._held = result if (o_valid, o_ready) == ("1", "0") else None
        if o_valid == "1":
            # With no latency, a result shows while its row is on offer, and they move together.
            on_offer = (i_valid, i_ready, o_ready) == ("1", "0", "0")
            if self.received >= self.sent + on_offer:
                raise self.fault("a result with no row to answer: one was repeated or made up")
            self._see_result(result)
            self.received += o_ready == "1"

    def fault(self, problem: str) -> Fault:
        return Fault(min(self.received, len(self.script.schedule) - 1), problem)

    def _see_reset(self, i_ready: str) -> None:
        # Before the very first edge, no register can be expected to have a value.
        if i_ready != "0" and self.clocks > 1:
            raise self.fault(f"i_ready is {i_ready.upper()} during reset")
        self.reached["resets_in_flight"] += self.sent > self.received
        self.received, self._held = self.sent, None

    def _see_result(self, result: list[str]) -> None:
        settings = self.script.settings
        try:
            decision, *packed = (int(digits, 16) for digits in result)
        except ValueError:
            raise self.fault("the result has X or Z bits while o_valid is high") from None
        classes, nets = _fields(decision, self._class_bits, settings.nodes), None
        if packed:
            sign = 1 << self._net_bits - 1
            nets = [
                (n ^ sign) - sign for n in _fields(packed[0], self._net_bits, settings.spec.units)
            ]
        self.script.compare(self.received, classes, nets)


def _fields(packed: int, width: int, count: int) -> list[int]:
    return [packed >> k * width & (1 << width) - 1 for k in range(count)]
