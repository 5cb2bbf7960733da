"""The one root exception, and the wording that errors share."""

import difflib
from collections.abc import Iterable


class SynthError(Exception):
    """Bad input or an impossible request. The message names the cause and what to do."""


class SynthWarning(UserWarning):
    """Something the user should know that does not stop the work."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: its likely spelling, or else the valid choices."""
    valid = sorted(choices)
    if close := difflib.get_close_matches(word, valid, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {listing(valid, most=20)}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """`a, b, c and 7 more`."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def counted(number: int, noun: str) -> str:
    """`1 scene`, `2,000 scenes`, `3 classes`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith(("s", "ch")) else "s")
