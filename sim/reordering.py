"""CXXRTL's statements for one clock, in an order that is quicker to compile and to run.

CXXRTL writes one function, which tests each register's enable by itself, stores its next value
apart, and at last copies them all. A compiler's time grows faster than a function's length. Here
registers that share a condition share its test, each is written in place once nothing else needs
its old value, and the statements go into many short functions. Every expression stays CXXRTL's own.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

STATEMENTS_PER_FUNCTION = 150
_AT_THE_EDGE = "\tif (posedge_p_clk) "
_WRITE = re.compile(r"\b(memory_\w+)\.update\((.*)\);")


class Statement(NamedTuple):
    conditions: tuple[str, ...]
    """It runs if all of these hold."""
    text: str


class Update(NamedTuple):
    """A register takes `value` at the clock's edge."""

    register: str
    value: str
    reads: set[str]
    """the other registers in `value`"""


def reordered(design: str) -> tuple[str, list[str]]:
    """`struct p_top`, and the functions that it declares.

    Its memory must start as zeros. `reset` gives the first values, `eval` settles the outputs, and
    `commit` is a rising edge. `design` must have one clock, and settle in one pass.
    """
    design = re.sub(r"(?m)^\s*(//|CXXRTL_ASSERT).*\n", "", design)
    ports_and_state, reset, body = re.split(r"(?m)^\w+ p_top::(?:reset|eval)\(.*\n", design)
    declaration = r"(?m)^\t(?:/\*\w+\*/ )?(?:value|wire|memory)<(\d+)> (\w+)(?: \{ (\d+)u \})?;\n"
    members = re.findall(declaration, ports_and_state + body)
    body = re.sub(rf"{declaration}|\tbool .*\n", "", body[: body.index("\treturn converged")])

    logic, memory_ports, updates = [], [], []
    for text in re.split(r"(?m)^(?=\t(?!if\(tmp)[^\t}])", body)[1:]:
        if update := re.fullmatch(r"\tif \(posedge_p_clk\) \{\s+(\w+)\.next = (.*);\s+\}\n", text):
            reads = set(re.findall(r"(\w+)\.curr", update[2])) - {update[1]}
            updates.append(Update(update[1], update[2], reads))
        elif text.startswith(_AT_THE_EDGE):
            memory_ports.append(text.removeprefix(_AT_THE_EDGE))
        else:
            logic.append(Statement((), text))

    # Memories go first, and their reads before their writes, so that all see the old values.
    memory_ports.sort(key=lambda text: bool(_WRITE.search(text)))
    edge = [Statement((), _WRITE.sub(_write, text)) for text in memory_ports]
    delayed = set(re.findall(r"(\w+)\.next", "".join(memory_ports)))
    for level, in_place in _levels(sorted(updates)):
        side = "curr" if in_place else "next"
        edge += _sharing_conditions([(f"{each.register}.{side}", each.value) for each in level])
        delayed |= set() if in_place else {each.register for each in level}
    edge += [Statement((), f"{name}.curr = {name}.next;") for name in sorted(delayed)]

    lines = ['struct [[gnu::visibility("hidden")]] p_top {']  # so its functions are called directly
    for width, name, depth in members:
        lines.append(f"value<{width}> {name}{depth and f'[{depth}]'};")
        lines += [f"value<{width}> {name}.next;"] * (name in delayed)
    functions = {
        "reset": _without_zeros(reset) + "".join(f"{n}.next = {n};" for n in sorted(delayed))
    }
    for caller, statements in (("eval", logic), ("commit", edge)):
        starts = range(0, len(statements), STATEMENTS_PER_FUNCTION)
        parts = {f"{caller}{k}": _nested(statements[k : k + starts.step]) for k in starts}
        lines.append(f"void {caller}() {{ {''.join(f'{name}(); ' for name in parts)}}}")
        functions |= parts
    lines += [*(f"[[gnu::flatten]] void {name}();" for name in functions), "};"]
    defined = [f"void p_top::{name}() {{\n{text}\n}}\n" for name, text in functions.items()]
    return _plain("\n".join(lines)), list(map(_plain, defined))


def _levels(updates: list[Update]) -> Iterator[tuple[list[Update], bool]]:
    """Updates that may come in any order, and whether they can be made in place.

    Where registers read each other in a ring, some must keep their new values apart. Those that
    read the most others go first, since that frees the most.
    """
    readers = Counter(register for update in updates for register in update.reads)
    while updates:
        unread = [update for update in updates if not readers[update.register]]
        most = max(len(update.reads) for update in updates)
        level = unread or [update for update in updates if len(update.reads) == most]
        yield level, bool(unread)
        readers.subtract(register for update in level for register in update.reads)
        done = {update.register for update in level}
        updates = [update for update in updates if update.register not in done]


def _sharing_conditions(assignments: list[tuple[str, str]]) -> Iterator[Statement]:
    """`a = c ? x : a` and `b = c ? y : b` become `if (c) { a = x; b = y; }`."""
    by_condition: dict[str, list[tuple[str, str, list[str]]]] = {}
    for target, value in assignments:
        condition, *sides = _operands(value) if value.startswith("(") else [""]
        by_condition.setdefault(condition, []).append((target, value, sides))
    for condition, group in by_condition.items():
        if not condition or len(group) == 1:
            yield from (Statement((), f"{target} = {value};") for target, value, _ in group)
            continue
        for side, holds in enumerate((condition, f"!{condition}")):
            chosen = [(target, sides[side]) for target, _, sides in group]
            changing = [(target, value) for target, value in chosen if value != target]
            for conditions, text in _sharing_conditions(changing):
                yield Statement((holds, *conditions), text)


def _operands(text: str) -> list[str]:
    """Those of `(c ? x : y)` or of `(x, y)`. One empty text, if more follows the bracket."""
    depth, cuts = 0, [(0, 1)]
    for token in re.finditer(r"[()]|, | [?:] ", text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 or (depth == 1 and token[0] not in "()"):
            cuts.append(token.span())
        if depth == 0 and token.end() < len(text):
            return [""]
    return [text[start:stop] for (_, start), (stop, _) in pairwise(cuts)]


def _write(update: re.Match[str]) -> str:
    """CXXRTL queues a write to a memory on every clock, even when the port is not enabled."""
    index, word, mask, _ = _operands(f"({update[2]})")
    place = f"{update[1]}[{index}]"
    return f"if (auto mask = {mask}) {place} = {place}.update({word}, mask);"


def _nested(statements: list[Statement]) -> str:
    lines = []
    for outermost, group in groupby(statements, key=lambda each: each.conditions[:1]):
        if outermost:
            inner = _nested([Statement(conditions[1:], text) for conditions, text in group])
            lines.append(f"if ({outermost[0]}) {{\n{inner}\n}}")
        else:
            lines += [each.text for each in group]
    return "\n".join(lines)


def _without_zeros(reset: str) -> str:
    """The body of CXXRTL's `reset`, for plain values and arrays that start as zeros."""
    zero = r"\w+<\d+>\{[0xu,]*\}"
    reset = re.sub(rf"\t\w+ = {zero};\n|\tstatic .*\{{(?:\s*{zero},)*\s*\}};\n.*\n", "", reset)
    copy = r"std::copy\(std::begin\((\w+)\), .*, &(\w+)\.data(\[\d+\])\);"
    reset = re.sub(copy, r"memcpy(&\2\3, \1, sizeof \1);", reset)
    return reset.replace("wire<", "value<").rstrip().removesuffix("}")


def _plain(text: str) -> str:
    """A register is now one value, with a second beside it only if it is delayed."""
    return text.replace(".curr", "").replace(".next", "_next")
