"""Several systems made into one by majority vote, and the bound that no choice among them can beat."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from synth.events.table import EventTable
from synth.metrics.alignment import Classes
from synth.metrics.bootstrap import Bootstrap
from synth.metrics.classification import ClassificationEvaluation
from synth.metrics.criteria import Metric
from synth.metrics.detection import DetectionEvaluation
from synth.metrics.levels import EventRecall, event_recalls
from synth.metrics.timeline import Mask, Spans, merged, run_ends, run_starts, sweep


def vote_labels(systems: Sequence[ClassificationEvaluation]) -> list[str | None]:
    """For each row, the label with the most votes. A tie goes to the label of the earliest of the tied systems."""
    classes = Classes.of(label for system in systems for label in system.labels)
    ballots = np.array([np.append(classes.numbers(system.labels), -1)[system.predicted] for system in systems])
    winners = (Counter(vote for vote in votes if vote >= 0).most_common(1) for votes in ballots.T.tolist())
    return [classes.labels[winner[0][0]] if winner else None for winner in winners]


def vote_events(systems: Sequence[DetectionEvaluation]) -> EventTable:
    """The stretches in which more than half of the systems have a class active."""
    classes = Classes.of(label for system in systems for label in system.aligned.labels)
    width, votes = max(len(classes), 1), []
    for aligned in (system.aligned for system in systems):
        place = aligned.cell_clip * width + classes.numbers(aligned.labels)[aligned.cell_label]
        events = merged(aligned.estimate)
        votes.append(events.regrouped(place[events.group]))
    pieces, depths = sweep(*votes)
    events = _joined(pieces[2 * np.sum(depths, axis=0) > len(systems)])
    clip, label = np.divmod(events.group, width)
    return EventTable(systems[0].aligned.clips, classes.labels, clip, label, events.onset, events.offset)


def any_correct(systems: Sequence[ClassificationEvaluation]) -> Mask:
    """The rows that at least one system gets right."""
    return np.asarray(np.any([system.predicted == system.truth for system in systems], axis=0))


def any_found(systems: Sequence[DetectionEvaluation], block: str | None, sample: Bootstrap) -> EventRecall | None:
    """The recall of reference events by at least one system: under the block's metric, or else by onset."""
    metric: Metric = "event_onset_offset" if block and block.endswith("offset") else "event_onset"
    pairs = [system.counts[metric].pairs for system in systems if metric in system.counts]
    if not (hits := [pair[0] for pair in pairs if pair]):
        return None
    clip = systems[0].aligned.in_clips(systems[0].aligned.reference).group
    return event_recalls(clip, np.zeros_like(clip), 1, np.concatenate(hits), sample)[0]


def _joined(pieces: Spans) -> Spans:
    """Sorted, disjoint pieces with those that touch made one."""
    gaps = np.append(False, pieces.onset[1:] != pieces.offset[:-1])[: len(pieces)]
    run = np.cumsum(run_starts(pieces.group) | gaps)
    return Spans(pieces.group[run_starts(run)], pieces.onset[run_starts(run)], pieces.offset[run_ends(run)])
