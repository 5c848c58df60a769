"""A VHDL design, which GHDL simulates in step with the bench in Icarus.

A stand-in in Verilog sends each change of the inputs down a pipe, and waits for the outputs.
GHDL could translate the design instead, but 2.0 then loses `when others` and the signs of shifts.
"""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tlu.errors import InputError
from tlu.templates import escaped, render
from tlu.verify.hookup import TopModule
from tlu.verify.icarus import DEFAULT_TOP, compiling

HOW_TO_INSTALL = "install GHDL (Debian: apt install ghdl; others: github.com/ghdl/ghdl/releases)"
SUFFIXES = (".vhd", ".vhdl")
_LIST_PORTS = ("--disp-tree=port", "--dump-rti", "--disp-signals-map", "--stop-time=0ns")


class Scalar(NamedTuple):
    """One integer or bit at the entity's ports, as each language names it."""

    in_vhdl: str
    in_verilog: str
    type: str
    is_input: bool


def read_design(files: Sequence[Path], top: str | None, folder: Path) -> TopModule:
    if not shutil.which("ghdl"):
        raise InputError(f"there is nothing to simulate VHDL with: {HOW_TO_INSTALL}")
    if not all(file.suffix.lower() in SUFFIXES for file in files):
        raise InputError("a design is all VHDL or all Verilog, and these files are of both")
    try:
        return _Library(folder, "08").design(files, top)
    except InputError as error:
        try:
            return _Library(folder, "93c").design(files, top)
        except InputError:
            raise error from None


class _Library:
    """GHDL's work library in `folder`, for one edition of VHDL."""

    def __init__(self, folder: Path, edition: str) -> None:
        self._folder = folder
        self._options = [f"--std={edition}", "-fsynopsys", "-frelaxed", f"--workdir={folder}"]

    def design(self, files: Sequence[Path], top: str | None) -> TopModule:
        self._ghdl("-i", *(str(file.absolute()) for file in files))
        top = top or self._only_top()
        module, scalars = _ports(top, compiling([*self._program(top), *_LIST_PORTS], check=False))
        wrapper, stand_in = self._folder / "wrapper.vhd", self._folder / "stand_in.v"
        wrapper.write_text(render("wrapper.vhd", top=top, scalars=scalars))
        stand_in.write_text(render("stand_in.v", module=module, scalars=scalars))
        self._ghdl("-i", str(wrapper))
        partner = [*self._program("tlu_wrapper"), "--unbuffered"]
        return module._replace(files=[stand_in], partner=partner)

    def _only_top(self) -> str:
        entities = re.findall(r"(?m)^entity (\S+)", self._ghdl("--dir"))
        if DEFAULT_TOP in entities:
            return DEFAULT_TOP
        for entity in entities:
            self._ghdl("-m", entity)
        found = compiling(["ghdl", "find-top", *self._options], check=False).strip()
        if found not in entities:
            raise InputError(
                f"the entities are {', '.join(entities) or 'none'}: name one with --top"
            )
        return found

    def _program(self, entity: str) -> list[str]:
        """The command that simulates it. Some builds of GHDL make a program, and some do not."""
        self._ghdl("-m", entity)
        program = self._folder / entity.lower()
        command = [str(program)] if program.exists() else ["ghdl", "-r", *self._options, entity]
        return [*command, "--ieee-asserts=disable"]

    def _ghdl(self, command: str, *arguments: str) -> str:
        return compiling(["ghdl", command, *self._options, *arguments], folder=self._folder)


def _ports(top: str, listing: str) -> tuple[TopModule, list[Scalar]]:
    """Each vector or integer within an array, such as `x(0)`, is a port of its own."""
    directions = re.findall(r"(?m)^[+`]-(\w+) \[port (\w+)\]", listing)
    if "in" not in dict(directions).values():
        said = re.findall(r".*:error:.*", listing)
        raise InputError("\n".join([f"GHDL finds no inputs in {top}", *said]))
    module, scalars = TopModule(top, {}, {}, integers=[]), list[Scalar]()
    for name, direction in directions:
        declared = re.findall(rf"(?m)^  ghdl_rtik_port.*; {name}: (.*) := ", listing)[0]
        kind = _scalar_type(declared, listing)
        is_input, is_integer = direction == "in", kind.startswith("integer")
        if is_input and not kind:
            raise InputError(f"the input {name} of {top} is not made of bits or of integers")
        elements = re.findall(rf"(?m)^\.\w+\(\w+\)\.({name}(?:\(.*\))?):", listing)
        side = module.inputs if is_input else module.outputs
        for element in reversed(elements if kind else []):  # the lowest bit is on the right
            port = element if is_integer else re.sub(r"\([^(]*\)$", "", element)
            low, width = side.get(port, 0), 32 if is_integer else 1
            side[port] = low + width
            module.integers.extend([port] * is_integer)
            bits = f"{escaped(port)}[{low} +: {width}]"
            scalars.insert(0, Scalar(element, bits, kind, is_input))
    return module, scalars


def _scalar_type(declared: str, listing: str) -> str:
    """What a type is made of. Empty for a state, real or record: such an output is left open."""
    name = declared.split()[0]
    if name in ("integer", "bit", "boolean", "std_ulogic"):
        return "std_logic" if name == "std_ulogic" else declared
    parent = re.search(rf"(?m)type.*: {re.escape(name)} is (?:.* of )?(\w.*)", listing)
    return _scalar_type(parent[1], listing) if parent and parent[1].split()[0] != name else ""
