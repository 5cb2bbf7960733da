"""Sounds of sliding and rustling: noise from many small contacts, which follows the speed of the movement."""

import numpy as np
from numpy.random import Generator

from synth.bank.builtin.acoustics import (
    Body,
    Colour,
    Wave,
    around,
    crackle,
    decibels,
    drift,
    gate,
    mix,
    noise,
    samples,
    unit,
    varied,
    white,
)


def drawer(rng: Generator) -> Wave:
    """A wooden or steel drawer runs along its rails and hits the stop, which jolts what lies in it."""
    bright = rng.uniform(0, 14)
    colour: Colour = {50: -3, 200: 0, 800: -3, 2000: bright - 20, 7000: bright - 30, 18000: bright - 48}
    box = Body(rng, colour, modes=220, decay=around(rng, 0.17, 1.4))
    loose = Body(rng, {600: -3, 2500: 0, 8000: -11, 18000: -28}, modes=70, decay=around(rng, 0.1, 1.4))
    travel = rng.uniform(0.55, 1.45)
    speed = _stroke(rng, travel, peak=rng.uniform(0.45, 0.8), end=rng.uniform(0.3, 0.8))
    rubbing = white(rng, len(speed)) + rng.uniform(1, 5) * crackle(rng, 150 * speed)
    slide = rng.uniform(-32, -20)
    parts = [
        (0.0, box.struck(rng, rng.uniform(-30, -16), hardness=1500)),
        (0.0, box.driven(rng, rubbing * speed) * decibels(slide)),
        (travel, box.struck(rng)),
        (travel, loose.struck(rng, rng.uniform(-14, -5))),
    ]
    parts += [(time, loose.struck(rng, slide - 4)) for time in rng.uniform(0, travel, rng.integers(0, 4))]
    for delay in np.cumsum(rng.uniform(0.01, 0.045, rng.integers(1, 4))):
        parts.append((travel + delay, loose.struck(rng, -12 - 120 * delay)))
    return mix(parts)


def pageturn(rng: Generator) -> Wave:
    """A sheet slides off the one below, buckles as it swings over, and flaps down."""
    hiss = varied(rng, {100: -22, 600: -10, 2000: 0, 6000: -6, 12000: -17, 20000: -31})
    sheet = Body(
        rng, {150: -8, 700: 0, 3000: -3, 9000: -15, 19000: -29}, modes=120, decay=around(rng, 0.014, 1.4), diffuse=0.8
    )
    lift, swing, landing = rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.7), rng.uniform(0.08, 0.25)
    sliding = noise(rng, lift, hiss) * _stroke(rng, lift, peak=rng.uniform(0.3, 0.7), end=0.3)
    bending = _stroke(rng, lift + swing + landing, peak=rng.uniform(0.6, 0.85), end=0.2)
    creases = crackle(rng, around(rng, 70, 2.2) * bending**2) * bending + 0.02 * white(rng, len(bending)) * bending
    flap = _stroke(rng, landing, peak=0.25, end=0)
    slap = (crackle(rng, 1500 * flap) + 0.1 * white(rng, len(flap))) * flap
    air = noise(rng, landing, {30: 0, 90: 0, 400: -14, 2000: -40}) * flap
    return mix(
        [
            (0.0, sliding * decibels(rng.uniform(-14, -3))),
            (0.0, _rustle(rng, sheet, creases) * decibels(rng.uniform(-13, -5))),
            (lift + swing, _rustle(rng, sheet, slap) * decibels(rng.uniform(-4, 2))),
            (lift + swing, air * decibels(rng.uniform(-14, -3))),
        ]
    )


def _rustle(rng: Generator, sheet: Body, force: Wave) -> Wave:
    """Unit power. A sheet changes shape as it bends, so each crease sounds one of several responses."""
    shape = rng.integers(3, size=len(force))
    return unit(mix((0, sheet.driven(rng, force * (shape == index))) for index in range(3)))


def _stroke(rng: Generator, seconds: float, *, peak: float, end: float) -> Wave:
    """The speed of an unsteady hand: about 1 at the share `peak` of the way, and `end` just before it stops."""
    length = samples(seconds)
    outline = np.interp(np.linspace(0, 1, length), [0, peak, 1], [0.25, 1, end])
    return outline * np.exp(0.25 * drift(rng, length, 18)) * gate(seconds, 0.02, 0.02)
