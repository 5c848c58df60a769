"""Amaranth's own simulator: slow, but it starts at once and needs no compiler."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
from amaranth import sim

from tlu.settings import CoreSettings
from tlu.sim.simulator import IDLE, STALL, Exchange, Simulator


class PySimulator(Simulator):
    name = "pysim"
    clocks_per_call = 10_000

    def __init__(self, settings: CoreSettings, *, vcd: Path | None = None) -> None:
        super().__init__(settings, vcd=vcd)
        self._job: Exchange | None = None
        self._clocks = 0
        self._simulator = sim.Simulator(self.harness)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._serve, background=True)
        self._waveform = ExitStack()
        if vcd:
            self._waveform.enter_context(self._simulator.write_vcd(str(vcd)))

    def close(self) -> None:
        self._waveform.close()

    def _pump(self, job: Exchange) -> int:
        self._job = job
        while self._job:
            self._simulator.advance()
        return self._clocks

    async def _serve(self, ctx: sim.SimulatorContext) -> None:
        while True:
            if self._job:
                self._clocks = await self._work(ctx, self._job)
                ctx.set(self.harness.request_valid, 0)
                self._job = None
            # Hand back to `_pump` without letting a clock go by.
            await ctx.delay(0)

    async def _work(self, ctx: sim.SimulatorContext, job: Exchange) -> int:
        """The same loop as in `driver.cc`."""
        mode, requests, schedule, pauses, replies, patience = job
        top = self.harness
        turns = schedule.view("<u4").reshape(-1, 2).tolist()
        ctx.set(top.mode, mode.value)
        sent = received = clocks = waited = 0
        offering = False
        while sent < len(turns) or received < len(replies):
            pause = int(pauses[clocks % len(pauses)])
            if not offering and sent < len(turns) and not pause & IDLE:
                row, control = turns[sent]
                ctx.set(top.request, int.from_bytes(requests[row].tobytes(), "little"))
                ctx.set(top.control, control)
                offering = True
            ctx.set(top.request_valid, offering)
            ctx.set(top.reply_ready, not pause & STALL)
            outputs = top.request_ready, top.reply_valid, top.reply
            *_, taken, answered, reply = await ctx.tick().sample(*outputs)
            if offering and taken:
                offering, sent, waited = False, sent + 1, 0
            if answered and not pause & STALL:
                if received == len(replies):
                    return -1
                replies[received] = np.frombuffer(
                    reply.to_bytes(replies.shape[1], "little"), np.uint8
                )
                received, waited = received + 1, 0
            clocks, waited = clocks + 1, waited + 1
            if waited > patience:
                return -1
        return clocks
