"""Sounds of office equipment: loudspeakers, bells and motors."""

import numpy as np
from numpy.random import Generator

from synth.bank.builtin.acoustics import (
    RATE,
    Body,
    Modes,
    Wave,
    around,
    clock,
    convolve,
    decibels,
    drift,
    gate,
    mix,
    samples,
    unit,
    white,
)


def alert(rng: Generator) -> Wave:
    """A computer or appliance calls for attention with beeps, a chime or a chirp."""
    return (_beeps, _chime, _chirps)[rng.choice(3, p=[0.4, 0.35, 0.25])](rng)


def phone(rng: Generator) -> Wave:
    """One ring of a telephone with gongs, or of one with an electronic warbler."""
    seconds = rng.uniform(1.0, 2.4)
    return _gongs(rng, seconds) if rng.random() < 0.7 else _warbler(rng, seconds)


def printer(rng: Generator) -> Wave:
    """Rollers feed the paper between passes of the print head, over a fan; all of it sounds through the case."""
    case = Body(rng, {70: -2, 400: 0, 1800: 0, 5000: -5, 10000: -14, 17000: -32}, modes=200, decay=0.03)
    seconds, sweep, feed = rng.uniform(2.0, 3.4), around(rng, 0.33, 1.5), around(rng, 0.15, 1.5)
    head, roller, grit = around(rng, 520, 1.8), around(rng, 170, 1.5), rng.uniform(0.4, 1.3)
    fan = _motor(rng, seconds, around(rng, 90, 1.3), grit=1.5) * decibels(rng.uniform(-26, -16))
    forces, blows, time = [(0.0, fan)], [(0.0, case.struck(rng, 9))], rng.uniform(0.05, 0.2)
    while time + feed + sweep < seconds:
        line = sweep * rng.uniform(0.85, 1)
        forces.append((time, _motor(rng, feed, roller, grit=0.3) * decibels(-11)))
        forces.append((time + feed, _motor(rng, line, head, grit=grit)))
        time += feed + line + 0.02
        blows.append((time - 0.02, case.struck(rng, rng.normal(8, 3))))
    forces.append((time, _motor(rng, max(0.1, seconds - time), 1.4 * roller, grit=0.6) * decibels(-5)))
    return mix([(0.0, case.driven(rng, mix(forces))), *blows])


def _motor(rng: Generator, seconds: float, steps: float, *, grit: float) -> Wave:
    """The force of a motor that runs up to `steps` a second: a kick per step, and the noise of its gears."""
    envelope = gate(seconds, 0.03, 0.03)
    turns = np.cumsum(steps / RATE * (0.6 + 0.4 * envelope) * (1 + 0.004 * drift(rng, len(envelope), 20)))
    kicks = np.maximum(0, 1 - np.abs(turns % 1 - 0.5) * RATE / steps / 2)
    gears = white(rng, len(envelope)) * (1.3 - turns / 7 % 1)
    return (unit(kicks - kicks.mean()) + grit * gears) * envelope


def _gongs(rng: Generator, seconds: float) -> Wave:
    """A clapper swings between two gongs about twenty times a second, and they ring on when it stops."""
    swing, lowest = 1 / rng.uniform(16, 25), around(rng, 1050, 1.35)
    frame = Body(rng, {100: -4, 500: 0, 3000: -4, 9000: -12, 14000: -30}, modes=80, decay=0.05)
    partials = np.array([1, 2.35, 2.7, 4.1, 4.9, 6.2, 7.4, 8.6])
    parts = []
    for start, pitch in ((0, lowest), (swing / 2, lowest * rng.uniform(1.12, 1.3))):
        strengths = rng.lognormal(0, 0.9, len(partials)) / partials ** rng.uniform(0, 0.6)
        gong = Modes(pitch * partials * rng.normal(1, 0.025, len(partials)), 0.9 / partials**0.35).ring(strengths)
        blow = mix([(0.0, gong), (0.0, frame.struck(rng, rng.uniform(-8, 8)))])
        times = np.arange(start, seconds, swing)
        clapper = np.zeros(samples(seconds + swing))
        clapper[(times * RATE + rng.uniform(0, 40, len(times))).astype(int)] = rng.uniform(0.7, 1, len(times))
        parts.append((0.0, convolve(clapper, blow)))
    return mix(parts)


def _warbler(rng: Generator, seconds: float) -> Wave:
    """A square wave hops between two or three pitches, through a small loudspeaker in a plastic case."""
    pitches = around(rng, 950, 1.5) * rng.uniform(1.15, 1.3) ** np.arange(rng.integers(2, 4))
    hops = (clock(seconds) * rng.uniform(16, 36)).astype(int)
    tone = _oscillator(pitches[hops % len(pitches)], drive=rng.uniform(2, 5), bias=rng.uniform(0.05, 0.4))
    case = Body(rng, {500: -6, 2000: 0, 6000: -3, 14000: -18}, modes=60, decay=0.025)
    tone *= gate(seconds, 0.005, 0.01)
    return mix([(0.0, tone), (0.0, case.driven(rng, tone))])


def _beeps(rng: Generator) -> Wave:
    pitch, seconds, drive = around(rng, 1300, 2.3), around(rng, 0.13, 1.7), around(rng, 3, 3)
    beep = _oscillator(np.full(samples(seconds), pitch), drive=drive, bias=rng.uniform(0, 0.5))
    period = seconds + rng.uniform(0.04, 0.14)
    return mix((index * period, beep * gate(seconds, 0.002, 0.008)) for index in range(rng.integers(1, 5)))


def _chime(rng: Generator) -> Wave:
    """A few notes of a major chord on a tuned bar."""
    root, step, decay = around(rng, 700, 1.6), rng.uniform(0.08, 0.2), around(rng, 0.6, 1.5)
    partials = np.array([1, 2, rng.choice([2.76, 3, 4]), 5.4, 8.9])
    strengths = rng.uniform(0.2, 1, len(partials)) / partials ** rng.uniform(1.2, 2.2)
    notes = root * 2 ** (rng.permutation([0, 4, 7, 12])[: rng.integers(1, 4)] / 12)
    bars = [Modes(note * partials, decay / np.sqrt(partials)) for note in notes]
    return mix((index * step, bar.ring(strengths)) for index, bar in enumerate(bars))


def _chirps(rng: Generator) -> Wave:
    seconds = around(rng, 0.14, 1.5)
    glide = np.interp(clock(seconds), [0, seconds / 3, seconds], rng.uniform(-0.7, 0.7, 3))
    chirp = _oscillator(around(rng, 850, 1.6) * 2**glide, drive=around(rng, 2, 2), bias=0.3)
    return mix((1.4 * seconds * i, chirp * gate(seconds, 0.003, seconds / 2)) for i in range(rng.integers(1, 4)))


def _oscillator(pitch: Wave, *, drive: float, bias: float) -> Wave:
    """A sine that an amplifier squares off: `drive` adds odd harmonics and `bias` even ones."""
    tone: Wave = np.tanh(drive * (np.sin(2 * np.pi / RATE * np.cumsum(pitch)) + bias))
    return tone - float(tone.mean())
