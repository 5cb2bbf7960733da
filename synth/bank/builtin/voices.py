"""Sounds that people make, as sequences of vocal gestures. Each take has a speaker of its own."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from synth.bank.builtin.acoustics import Colour, Wave, around, gate, mix, noise, unit, varied
from synth.bank.builtin.tract import Formants, Gesture, Speaker, utter

_OPEN_VOWELS: list[Formants] = [(730, 1150, 2450), (660, 1650, 2420), (620, 1220, 2450), (540, 1800, 2480)]
_VOWELS: list[Formants] = [*_OPEN_VOWELS, (280, 2250, 2950), (400, 2000, 2600), (520, 880, 2420), (320, 900, 2250)]
_CLOSURES: list[Formants] = [(240, 850, 2200), (240, 1700, 2650), (250, 2000, 2400)]
"""At the lips, the teeth and the palate."""
_HUM: Formants = (270, 1150, 2350)
_HISSES: list[Colour] = [
    {300: -45, 3000: -25, 5000: -3, 8000: 0, 13000: -10, 20000: -30},
    {300: -40, 1500: -20, 2800: 0, 5000: -3, 10000: -16, 20000: -38},
    {300: -14, 1500: -2, 9000: 0, 20000: -18},
]
"""As in s, sh and f."""


def speech(rng: Generator) -> Wave:
    """A phrase of made-up syllables, with stressed vowels and a pitch that falls, or rises for a question."""
    speaker, tempo, count = Speaker.draw(rng), around(rng, 1, 1.2), int(rng.integers(6, 14))
    melody = np.linspace(1.12, 0.88, count) * np.exp(rng.normal(0, 0.1, count))
    melody[-1] *= rng.choice([0.85, 1.4], p=[0.65, 0.35])
    gestures, hisses = [Gesture(0, _HUM)], []
    for index, pitch in enumerate(melody):
        stress = rng.choice([1, 1.5], p=[0.65, 0.35]) + 0.6 * (index == count - 1)
        closure = Gesture(0.025, _CLOSURES[rng.integers(3)], pitch=pitch)
        hold, hiss = tempo * rng.uniform(0.03, 0.07), varied(rng, _HISSES[rng.integers(3)], shift=1.15)
        start = sum(gesture.seconds for gesture in gestures) + closure.seconds
        manner = rng.choice(["stop", "fricative", "sonorant"], p=[0.35, 0.27, 0.38])
        if manner == "stop":
            closure = replace(closure, voice=rng.choice([0, 0.15]))
            hisses.append((start + hold - 0.01, 0.2 * noise(rng, 0.025, hiss) * gate(0.025, 0.001, 0.022)))
        elif manner == "fricative":
            hold += 0.035
            hisses.append((start, around(rng, 0.16, 2) * noise(rng, hold, hiss) * gate(hold, 0.025, 0.02)))
        else:
            closure = replace(closure, voice=0.55)
        vowel = Gesture(0.03, _VOWELS[rng.integers(len(_VOWELS))], 0.7 * stress**0.5, 0.03, pitch * stress**0.15)
        held = replace(vowel, seconds=tempo * stress * rng.uniform(0.04, 0.08), pitch=vowel.pitch * around(rng, 1, 1.1))
        gestures += [closure, replace(closure, seconds=hold), vowel, held]
    gestures.append(replace(gestures[-1], seconds=0.07, voice=0, rough=0.3))
    return mix([(0.0, unit(utter(rng, speaker, gestures))), *hisses])


def laughter(rng: Generator) -> Wave:
    """One breath let out in calls, about five a second, that start high and sink in pitch and strength."""
    vowel, period = _OPEN_VOWELS[rng.integers(len(_OPEN_VOWELS))], rng.uniform(0.16, 0.24)
    high, breath, count = rng.uniform(1.4, 2.2), around(rng, 0.2, 2.5), int(rng.integers(5, 11))
    gestures = [Gesture(0, vowel, pitch=high), Gesture(0.03, vowel, breath=breath, pitch=high)]
    for index in range(count):
        spent = index / count
        pitch, strength = high * (1 - 0.35 * spent) * around(rng, 1, 1.07), 0.15**spent * around(rng, 1, 1.3)
        voiced = period * rng.uniform(0.16, 0.32) * (rng.uniform(1, 4.5) if index == 0 else 1)
        call = Gesture(0.015, _nudged(rng, vowel), strength, 0.6 * breath * strength, pitch, rough=0.12)
        gestures += [
            call,
            replace(call, seconds=voiced / 2, pitch=1.05 * pitch),
            replace(call, seconds=voiced / 2, voice=0.5 * strength, pitch=0.9 * pitch),
            Gesture(0.02, vowel, breath=0.2 * breath * strength, pitch=0.85 * pitch),
            Gesture(period * (0.3 + 0.25 * spent), vowel, breath=0.02 * breath * strength, pitch=pitch),
            Gesture(period * 0.2, vowel, breath=0.25 * breath * strength, pitch=pitch),
        ]
    gestures[-1] = replace(gestures[-1], breath=0)
    return utter(rng, Speaker.draw(rng), gestures)


def cough(rng: Generator) -> Wave:
    """Two to five times the glottis bursts open, air rushes out, and the folds close on a short voiced grunt."""
    vowel, pitch = _nudged(rng, (560, 1450, 2450), 0.15), rng.uniform(1.3, 2)
    gestures, rush = [Gesture(0, vowel)], around(rng, 0.6, 2.5)
    for index in range(rng.integers(2, 6)):
        strength, mouth = 0.72**index * around(rng, 1, 1.25), _nudged(rng, vowel)
        grunt = strength * rng.choice([0.05, 0.4, 0.8])
        gestures += [
            Gesture(0.006, mouth, 0.7 * strength, strength, 1.2 * pitch, rough=1),
            Gesture(rng.uniform(0.015, 0.045), mouth, 0.25 * strength, 0.7 * strength, 1.2 * pitch, rough=1),
            Gesture(0.03, vowel, 0, 0.25 * rush * strength, pitch),
            Gesture(rng.uniform(0.03, 0.09), _nudged(rng, vowel), 0, 0.12 * rush * strength, pitch),
            Gesture(0.015, _nudged(rng, (430, 1300, 2400)), grunt, 0.08 * rush * strength, pitch, rough=0.3),
            Gesture(rng.uniform(0.03, 0.06), _HUM, 0, 0.005, 0.7 * pitch, rough=0.5),
            Gesture(rng.uniform(0.07, 0.2), vowel),
        ]
    return utter(rng, Speaker.draw(rng), gestures)


def clearthroat(rng: Generator) -> Wave:
    """One or two short rasps behind nearly closed lips, then a longer one that settles into a falling hum."""
    throat, pitch = _nudged(rng, (470, 1250, 2400), 0.15), rng.uniform(1.05, 1.7)
    rasp = Gesture(0.012, throat, 1, around(rng, 0.5, 3), pitch, rough=rng.uniform(0.4, 1))
    gestures = [Gesture(0, throat)]
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        gestures += [
            replace(rasp, formants=_nudged(rng, throat)),
            replace(rasp, seconds=rng.uniform(0.04, 0.13), voice=0.8, pitch=1.1 * pitch, rough=rasp.rough / 3),
            Gesture(0.02, _HUM, 0, 0.02, pitch),
            Gesture(rng.uniform(0.02, 0.1), throat, 0, 0.01, pitch),
        ]
    hum = around(rng, 0.7, 2)
    gestures += [
        rasp,
        replace(rasp, seconds=rng.uniform(0.05, 0.13), formants=_nudged(rng, throat), voice=0.8),
        Gesture(0.04, _nudged(rng, (340, 1200, 2400)), hum, 0.15 * rasp.breath, 1.2 * pitch, rough=0.08),
        Gesture(rng.uniform(0.08, 0.25), _HUM, 0.6 * hum, 0.08 * rasp.breath, 0.88 * pitch, rough=0.03),
        Gesture(0.08, _HUM, pitch=0.72 * pitch, rough=0.2),
    ]
    return utter(rng, Speaker.draw(rng), gestures)


def _nudged(rng: Generator, formants: Formants, spread: float = 0.06) -> Formants:
    first, second, third = np.multiply(formants, 1 + rng.uniform(-spread, spread, 3))
    return first, second, third
