"""Counts, lists and quotations, as messages and reports put them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    plural = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{plural}"


def listed(texts: Iterable[str], most: int = 6) -> str:
    """Quote the first few texts for a message."""
    shown = [quoted(text) for text in texts]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def quoted(text: str, most: int = 40) -> str:
    return repr(text if len(text) <= most else text[:most] + "...")
