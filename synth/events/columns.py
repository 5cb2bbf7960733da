"""What the columns of a table hold, going by the names that the field's tools give them."""

import re
from collections.abc import Sequence
from functools import lru_cache

_NAMES = {
    "filename": "filename filepath file path beginpath beginfile slicefilename segmentid audiofile audiofilename "
    "audiopath audio fname wav wavfile soundfile clip clipname clipid fileid audioid",
    "onset": "onset eventonset onsettime starttime begintime start begin tstart time",
    "offset": "offset eventoffset offsettime endtime stoptime end stop tend",
    "duration": "duration deltatime length dur",
    "label": "eventlabel label scenelabel predictedlabel prediction predicted category class classname classlabel "
    "annotation species event eventtype eventclass soundevent scene sound tag eventlabels labels",
    "group": "group identifier srcfile fsid recording",
    "fold": "fold",
}
"""The spellings of each role. Where a table has several, the earliest wins."""

_ORIGINS = frozenset(
    ["source", "sourcefile", "sourceid", "recordingid", "freesoundid", "youtubeid", "ytid", "groupid"]
) | {"speaker", "speakerid", "session", "sessionid", "participant", "subject"}
"""Columns that say where a clip came from, besides those that have the role `group`."""
CREDITS = {"author": "author", "creator": "author", "licence": "licence", "license": "licence"}

_RANKS = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_TIMES = ("onset", "offset", "duration")
_UNIT = re.compile(r"(.+?)(ms|msec|milliseconds|s|secs?|seconds)")


def plain(name: str) -> str:
    """A column's name without case, spaces and punctuation: `Begin Time (s)` gives `begintimes`."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[str, int, str] | None:
    """The role of a column, the rank of this spelling, and the unit that the name gives."""
    word = plain(name)
    if word in _RANKS:
        return *_RANKS[word], ""
    if (match := _UNIT.fullmatch(word)) and match[1] in _RANKS and _RANKS[match[1]][0] in _TIMES:
        return *_RANKS[match[1]], match[2]
    return None


def role_of(name: str) -> str | None:
    """`filename`, `onset`, `offset`, `duration`, `label`, `group` or `fold`; None for any other column."""
    meaning = _meaning(name)
    return meaning[0] if meaning else None


def is_origin(name: str) -> bool:
    """Whether clips that share a value in this column belong to one group."""
    return role_of(name) == "group" or plain(name) in _ORIGINS


def in_milliseconds(name: str) -> bool:
    meaning = _meaning(name)
    return meaning is not None and meaning[2].startswith("m")


def roles(header: Sequence[str]) -> dict[str, int]:
    """The position of the column that has each role."""
    ranked = sorted((meaning[1], index, meaning[0]) for index, name in enumerate(header) if (meaning := _meaning(name)))
    return {role: index for _, index, role in reversed(ranked)}
