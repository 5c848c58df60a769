"""Benches for the registers, on either bus."""

import ctypes
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge

from tests.benches.system import GIVEN, REGISTERS, RESULT, ROW, SETTINGS, bench, power_on
from tests.late_labels import LateLabels
from tlu.export.weights import to_words
from tlu.golden_model.classes import rejection
from tlu.machine import Rows, in_order


@bench
async def follows_the_register_table(dut):
    system = await power_on(dut)
    await system.read("WEIGHT", refused=True)
    for register in REGISTERS.values():
        name = register.name
        if register.access == "r":
            await system.write(name, 1, refused=True)
        if register.access == "w":
            assert await system.read(name) == 0
        if register.constant is not None:
            assert await system.read(name) == register.constant
        if (highest := register.highest) is not None:
            assert await system.read(name) == register.start
            await system.write(name, highest)
            for too_high in (highest + 1, 1 << 31) if highest < 1 << 31 else ():
                await system.write(name, too_high, refused=True)
            await system.write(name, 0, refused=True, size=2)
            assert await system.read(name) == highest
    assert [await system.read(name) for name in ("BUSY", "DONE")] == [0, 0]  # START was only read
    for unmapped in (4 * len(REGISTERS), 0xFC):
        await system.read(unmapped, refused=True)
        await system.write(unmapped, 0, refused=True)

    # WORD is now the highest, where a value that is too large shows.
    await system.write("WEIGHT", 1 << (SETTINGS.weight_format.width - 1) % 32, refused=True)
    assert await system.exchange() == system.golden.read_weights().tolist()


@bench
async def learns_from_rows_in_registers(dut):
    system = await power_on(dut, 0.4)
    await system.write("SHIFT", SETTINGS.max_shift // 2)
    rows, schedule = system.stimulus(12, shift=SETTINGS.max_shift // 2)
    for one in np.split(schedule, len(schedule)):
        await system.mail(system.packed(rows, one))
        assert await system.reply() == system.expected(rows, one)
    assert await system.read("UPDATES") == system.golden.take_counters().updates > 0

    # Tables keep their weights through a reset. Other cores start again.
    for _ in range(2):
        await system.hold()
        assert await system.exchange() == system.golden.read_weights().tolist()
        await system.reset()


@bench
async def interrupts_when_the_result_is_there(dut):
    system = await power_on(dut)
    rows, schedule = system.stimulus(2)
    await system.write("HOLD", 1)
    await system.mail(system.packed(rows, schedule[:1]))
    await ClockCycles(system.clock, 100)
    assert [await system.read(name) for name in ("BUSY", "DONE", "HELD")] == [1, 0, 1]
    await system.write("ROW", 0x55555555, refused=True)
    await system.write("START", 1, refused=True)
    await system.write("HOLD", 0)
    assert await system.reply() == system.expected(rows, schedule[:1])
    assert (await system.read("BUSY"), dut.irq.value) == (0, 0)

    await system.write("IRQ_ENABLE", 1)
    assert dut.irq.value == 1
    await system.write("ACKNOWLEDGE", 0)
    assert (await system.read("DONE"), dut.irq.value) == (0, 0)
    cocotb.start_soon(system.mail(system.packed(rows, schedule[1:])))
    await RisingEdge(dut.irq)
    await ClockCycles(system.clock, 20)
    expected = system.expected(rows, schedule[1:])
    assert await system.reply() == await system.reply() == expected
    await system.write("RESULT_WORD", RESULT.words - 1)
    last_word = int.from_bytes(expected[4 * (RESULT.words - 1) :], "little")
    assert await system.read("RESULT") == last_word


@cocotb.skipif(SETTINGS.spec.regression, reason="its targets are not classes")
@bench
async def learns_nothing_from_a_target_past_the_last_class(dut):
    system = await power_on(dut)
    rows, schedule = system.stimulus(6)
    rows.target[:] += 64
    for one in np.split(schedule, len(schedule)):
        await system.mail(system.packed(rows, one))
        one["learn"] = False
        assert await system.reply() == system.expected(rows, one)
    assert await system.read("UPDATES") == 0


@cocotb.skipif(SETTINGS.floor is None, reason="it has no floor")
@bench
async def follows_its_floor_register(dut):
    system = await power_on(dut)
    assert await system.read("FLOOR") == SETTINGS.start_floor
    rows, schedule = system.stimulus(12)
    for floor, one in zip([0, 2**32 - 1, *range(10)], np.split(schedule, 12), strict=True):
        await system.write("FLOOR", floor)
        system.settings = replace(SETTINGS, floor=floor)
        await system.mail(system.packed(rows, one))
        assert await system.reply() == system.expected(rows, one)


async def with_the_c_driver(dut):
    """The header's own code, compiled into `library`, on the simulated bus."""
    system, library = await power_on(dut, 0.2), ctypes.CDLL(GIVEN["library"])
    word = ctypes.c_uint32
    read = ctypes.CFUNCTYPE(word, word)(resume(system.read))
    write = ctypes.CFUNCTYPE(None, word, word)(resume(system.write))
    system.callbacks = read, write  # which must outlive this function
    library.attach(read, write)

    @bridge
    def call(function, *values):
        return getattr(library, function)(*values)

    return system, call


@cocotb.skipif("library" not in GIVEN, reason="no driver was compiled")
@bench
async def serves_the_c_driver(dut):
    system, call = await with_the_c_driver(dut)
    assert await call("matches")
    rows, schedule = system.stimulus(20)
    for one in np.split(schedule, len(schedule)):
        result = ctypes.create_string_buffer(RESULT.size)
        assert await call(
            "run", ctypes.create_string_buffer(system.packed(rows, one), ROW.size), result
        )
        assert result.raw == system.expected(rows, one)

    words = to_words(SETTINGS, system.random_weights())
    new, present = (ctypes.c_uint32 * len(words))(*words), (ctypes.c_uint32 * len(words))()
    assert not await call("exchange", present, new, 0)
    too_wide = (ctypes.c_uint32 * len(words))(*words[:-1], 1 << 30)
    assert not await call("exchange", None, too_wide, 50)  # and the next line shows no change
    assert await call("exchange", present, new, 50)
    assert list(present) == to_words(SETTINGS, system.golden.read_weights().tolist())
    Path(GIVEN["dump"]).write_bytes(bytes(present))
    assert await call("exchange", present, None, 50)
    assert list(present) == words
    assert await system.read("HOLD") == 0


@cocotb.skipif("library" not in GIVEN, reason="no driver was compiled")
@bench
async def classifies_and_learns_through_the_c_driver(dut):
    """Some inputs are far outside their format, and are clipped. Some targets are no class."""
    system, call = await with_the_c_driver(dut)
    held, (rows, _) = SETTINGS.spec.inputs.format, system.stimulus(24)
    for k, (x, target) in enumerate(zip(rows.x, rows.target, strict=True)):
        x, learns = x * (1000 if k % 5 == 0 else 1), k % 3 > 0
        given = as_int32(x)
        if SETTINGS.spec.regression:
            nets = (ctypes.c_int64 * SETTINGS.nodes)()
            ask = ("learn", given, as_int32(target)) if learns else ("predict", given)
            assert await call(*ask, nets) == 0
            answer = list(nets)
        elif SETTINGS.nodes > 1:
            classes = as_int32([9] * SETTINGS.nodes)
            ask = ("learn", given, as_int32(target)) if learns else ("classify", given)
            if k % 4 == 1:
                ask, learns = ("learn", given, as_int32([1 - target[0], -1])), False
            assert await call(*ask, classes) == 0
            answer = list(classes)
        elif k % 7 == 0:
            answer, learns = await call("learn", given, 256 + int(target[0])), False
        else:
            answer = await (
                call("learn", given, int(target[0])) if learns else call("classify", given)
            )
        row = Rows(np.clip(x, held.lowest, held.highest)[None], target[None])
        results = system.golden.run(row, in_order(1, learn=learns))
        answers = results.nets if SETTINGS.spec.regression else results.classes
        (expected,) = answers.tolist() or [[-2]]  # TLU_PENDING
        assert await system.read("IN_FRAME") == (k + 1) % SETTINGS.spec.rows_per_result
        if added := rejection(SETTINGS, results.nets):
            assert await call("score") == added["score"].item()
            expected = [-3] if added["unknown"].item() else expected
        assert np.ravel(answer).tolist() == expected
    if SETTINGS.rule == "hebb":
        weights = system.golden.read_weights()
        assert weights.any(axis=1).all()
        assert [await call("forget", target) for target in (-2, 2, 1)] == [0, 0, 1]
        assert await system.read("HOLD") == 0
        weights[1] = 0
        system.golden.write_weights(weights)
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()
    if SETTINGS.classes > 2:  # Held, the core leaves the first row waiting, and takes no second.
        assert await call("classify", given) == await call("classify", given) == -1


@cocotb.skipif("saved" not in GIVEN, reason="there are no saved bytes")
@bench
async def restores_and_saves_through_the_c_driver(dut):
    """`saved` holds `weights`. What the core saves after learning more goes to `dump`."""
    system, call = await with_the_c_driver(dut)
    saved, copy = GIVEN["saved"], ctypes.create_string_buffer(len(GIVEN["saved"]))
    assert not await call("restore", saved[:-1] + bytes([saved[-1] ^ 1]))
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()
    assert await call("restore", saved)
    assert await system.exchange() == GIVEN["weights"]  # which needs HOLD to be as it was left
    await system.write("HOLD", 0)
    assert await call("save", copy)
    assert copy.raw == saved

    rows, schedule = system.stimulus(10)
    for one in np.split(schedule, len(schedule)):
        await system.mail(system.packed(rows, one))
        await system.reply()
    assert await call("save", copy)
    Path(GIVEN["dump"]).write_bytes(copy.raw)

    stored = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_void_p)
    def store_and_reset(_, at, __):
        stored.append(at)
        if at == 14:  # which is among the weights
            resume(system.reset)()
        return 1

    assert not await call("save_to", store_and_reset)
    assert 14 < len(stored) <= len(saved) - 4  # so there is no CRC


@cocotb.skipif("library" not in GIVEN or SETTINGS.nodes > 1, reason="it needs the plain calls")
@bench
async def learns_late_labels_through_the_c_driver(dut):
    system, call = await with_the_c_driver(dut)
    stream = LateLabels(SETTINGS, 16)
    for k, sample in enumerate(stream.samples):
        assert await call("classify", as_int32(sample)) == stream.classes[k]
        if lesson := stream.lessons.get(k):
            past, present = as_int32(lesson.past.flat), as_int32(lesson.present.flat)
            assert not await call("learn_past", past, SETTINGS.classes, present)
            assert not await call("learn_past", past, lesson.target, None)
            assert await call("learn_past", past, lesson.target, present)
    await system.hold()
    assert not await call("learn_past", past, lesson.target, present)
    assert await system.read("BUSY") == 0
    assert await system.exchange() == stream.weights


@cocotb.skipif("library" not in GIVEN or not SETTINGS.frame, reason="it needs frames")
@bench
async def learns_an_earlier_frame_through_the_c_driver(dut):
    system, call = await with_the_c_driver(dut)
    length = SETTINGS.frame.length
    for k, frame in enumerate(np.split(system.stimulus(4 * length)[0].x, 4)):
        rows, past = Rows(frame, np.full((length, 1), k % 3)), as_int32(frame.flat)
        assert await call("learn_past", past, k % 3, None)
        system.golden.run(rows, in_order(length, learn=True))
        for sample in frame[:-1]:
            await call("classify", as_int32(sample))
            assert not await call("learn_past", past, 1, None)
        expected = system.golden.run(rows, in_order(length, learn=False)).classes.item()
        assert await call("classify", as_int32(frame[-1])) == expected
    assert await system.read("UPDATES") == system.golden.take_counters().updates > 0
    await system.hold()
    assert await system.exchange() == system.golden.read_weights().tolist()


def as_int32(values):
    return (ctypes.c_int32 * len(values))(*values)
