"""Gathering what a detector learns from: its dataset's scenes, and the sources that were dealt to training."""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from synth.audio import io, rooms
from synth.audio.io import Samples
from synth.bank.bank import Bank
from synth.baselines.data import ClipData
from synth.baselines.spectra import Frames, Transform
from synth.baselines.streaming import spectra_in
from synth.baselines.system import Example, Material, Reverberation
from synth.errors import SynthError
from synth.events.names import label_key
from synth.progress import Progress

_MOST_DISTRACTOR_SECONDS = 7200
_MOST_BACKGROUND_SECONDS = 3600
_MOST_ROOM_SECONDS = 600
_STRETCH_SECONDS = 30  # in which backgrounds are read


def detector_material(
    data: ClipData,
    bank: Bank | None,
    clips: Sequence[str],
    minutes: float,
    transform: Transform,
    seed: int,
    progress: Progress,
) -> Material:
    """`bank` has the training sources, if there are any, and `minutes` of the training `clips` are read."""
    if bank:
        labels, indices = classes_of([event.label for event in bank.events])
    else:
        events = data.dataset.events().only(clips)
        labels, indices = classes_of([events.labels[index] for index in np.unique(events.label)])
    if not labels:
        raise SynthError(f"{data.dataset.path}: the training clips hold no events; give some with --events")
    scenes = data.annotated(data.sample(clips, minutes, transform, seed, progress), labels, transform)
    table = data.dataset.clips
    snrs = table.loc[table["filename"].isin(clips), "snr"].dropna().tolist() if "snr" in table else []
    snr = (min(snrs), max(snrs)) if snrs else None
    if not bank:
        return Material(labels, (), scenes, snr)

    # Sources pass through the scenes' rate, or they would be learnt by frequencies that no scene holds.
    rate = min(transform.rate, max(io.header(path).rate for path in data.files(clips).values()))
    reader = _SourceReader(bank, rate, transform, np.random.default_rng(seed))
    return Material(
        labels,
        examples=[
            Example(reader.spectra(bank.audio(event, rate)), i) for event, i in zip(bank.events, indices, strict=True)
        ],
        scenes=scenes,
        snr=snr,
        weighting=data.dataset.manifest.get("recipe", {}).get("weighting", "flat"),
        distractors=reader.distractors(),
        backgrounds=reader.backgrounds(),
        rooms=[*reader.rooms(), *_simulated_rooms(data, clips)],
    )


def classes_of(labels: Sequence[str]) -> tuple[tuple[str, ...], list[int]]:
    """The distinct classes, and each label's index among them."""
    spelling = dict(sorted((label_key(label), label) for label in set(labels)))
    index_of = {key: index for index, key in enumerate(spelling)}
    return tuple(spelling.values()), [index_of[label_key(label)] for label in labels]


class _SourceReader:
    """Of more distractors, background or rooms than memory should hold, it reads a random part."""

    def __init__(self, bank: Bank, rate: int, transform: Transform, rng: np.random.Generator) -> None:
        self._bank, self._rate, self._transform, self._rng = bank, rate, transform, rng

    def spectra(self, samples: Samples) -> Frames:
        return spectra_in(io.resample(samples, self._rate, self._transform.rate), self._transform)

    def distractors(self) -> list[Example]:
        sounds = self._bank.distractors
        _, kinds = classes_of([sound.label or sound.group for sound in sounds])
        examples = []
        for index in self._chosen([sound.duration for sound in sounds], _MOST_DISTRACTOR_SECONDS):
            sound = sounds[index]
            clip = self._bank.clip(sound.source, sound.start, sound.stop, self._rate, role="distractor")
            examples.append(Example(self.spectra(clip.samples), kinds[index]))
        return examples

    def backgrounds(self) -> list[Frames]:
        rate, stretches = self._rate, []
        for part in self._bank.ambiences:
            first, last = -(-part.start * rate // part.rate), part.stop * rate // part.rate
            edges = np.linspace(first, last, 1 + max(1, round(part.duration / _STRETCH_SECONDS))).astype(int).tolist()
            stretches += [(part.source, start, stop) for start, stop in pairwise(edges) if stop > start]
        chosen = self._chosen([(stop - start) / rate for _, start, stop in stretches], _MOST_BACKGROUND_SECONDS)
        return [self.spectra(np.concatenate([*self._bank.background(*stretches[index], rate)])) for index in chosen]

    def rooms(self) -> list[Reverberation]:
        responses = self._bank.responses
        seconds = [response.decay * 60 / rooms.DIED_AWAY_DB for response in responses]
        return [
            Reverberation(seconds[index], self._bank.response(responses[index].source, self._transform.rate))
            for index in self._chosen(seconds, _MOST_ROOM_SECONDS)
        ]

    def _chosen(self, seconds: Sequence[float], most: float) -> list[int]:
        order = self._rng.permutation(len(seconds))
        return sorted(order[np.cumsum(np.asarray(seconds)[order]) <= most].tolist())


def _simulated_rooms(data: ClipData, clips: Sequence[str]) -> list[Reverberation]:
    if not data.dataset.synthesized:
        return []
    scenes = islice(data.dataset.scenes(data.column("split")[clips[0]] or None), 200)
    return [Reverberation(scene.room.rt60) for scene in scenes if scene.room]
