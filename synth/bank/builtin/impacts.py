"""Sounds of things that strike each other. Each is a pattern of blows on a few resonating bodies."""

import numpy as np
from numpy.random import Generator

from synth.bank.builtin.acoustics import Body, Wave, around, decibels, gate, mix, noise, varied


def knock(rng: Generator) -> Wave:
    """Knuckles, which are soft, on a wooden door: two to five blows in a loose rhythm."""
    door = Body(
        rng, {55: -4, 130: 0, 600: -5, 1400: -20, 3000: -42, 9000: -60}, modes=110, decay=around(rng, 0.13, 1.4)
    )
    beat, hardness = around(rng, 0.19, 1.3), around(rng, 1500, 1.7)
    gaps = beat * rng.choice([1, 1, 1, 1, 0.55, 1.6], rng.integers(2, 6))
    times = np.cumsum(gaps * rng.normal(1, 0.05, len(gaps)))
    return mix((time, door.struck(rng, rng.normal(0, 2.5), hardness=hardness)) for time in times)


def doorslam(rng: Generator) -> Wave:
    """Air is pushed out, the latch rides over its plate, the leaf booms on the frame and rattles to rest."""
    leaf = Body(
        rng, {35: 0, 110: 0, 400: -11, 1500: -22, 5000: -34, 15000: -52}, modes=200, decay=around(rng, 0.28, 1.3)
    )
    latch = Body(rng, {500: -6, 1500: 0, 5000: -4, 10000: -13, 18000: -28}, modes=90, decay=around(rng, 0.1, 1.5))
    slam, metal = rng.uniform(0.07, 0.2), rng.uniform(-24, -9)
    air = noise(rng, slam + 0.05, {20: -6, 50: 0, 200: -16, 1000: -40, 8000: -65}) * gate(slam + 0.05, slam, 0.04)
    parts = [(0.0, air * decibels(-24)), (slam, leaf.struck(rng)), (slam, latch.struck(rng, metal))]
    parts.append((slam * rng.uniform(0.1, 0.7), latch.struck(rng, metal - rng.uniform(5, 14), hardness=3000)))
    for delay in np.cumsum(rng.uniform(0.015, 0.06, rng.integers(2, 6))):
        parts.append((slam + delay, latch.struck(rng, metal - 90 * delay + rng.normal(0, 3))))
        parts.append((slam + delay, leaf.struck(rng, -7 - 90 * delay, hardness=900)))
    return mix(parts)


def keys(rng: Generator) -> Wave:
    """A bunch of keys lands on a desk: small brass bars that ring high and clash as they settle."""
    desk = Body(rng, {70: -8, 300: -2, 1000: 0, 4000: -6, 12000: -14, 20000: -24}, modes=130, decay=0.11)
    bunch = [
        Body(rng, {around(rng, 3500, 1.5): -8, 8000: 0, 20000: -3}, modes=9, decay=around(rng, 0.35, 1.6), diffuse=0.02)
        for _ in range(rng.integers(3, 8))
    ]
    landing, settling, wood = rng.uniform(0.02, 0.09), around(rng, 0.1, 1.5), rng.uniform(-8, 3)
    parts = [(landing, desk.struck(rng, wood))]
    for time in landing * rng.random(3):
        parts.append((time, bunch[rng.integers(len(bunch))].struck(rng, -14)))
    for delay in rng.exponential(settling, rng.integers(20, 40)) % 0.3:
        level = rng.normal(-6, 4) - 4 * delay / settling
        parts.append((landing + delay, bunch[rng.integers(len(bunch))].struck(rng, level)))
        parts.append((landing + delay, desk.struck(rng, level + wood - 2)))
    return mix(parts)


def pendrop(rng: Generator) -> Wave:
    """The two ends of a pen bounce on a desk, each bounce sooner and weaker by the restitution."""
    pen = Body(rng, {900: -10, 2500: 0, 7000: -1, 16000: -14}, modes=16, decay=around(rng, 0.09, 1.7))
    desk = Body(rng, {120: -10, 500: 0, 1500: -2, 5000: -10, 14000: -26}, modes=70, decay=around(rng, 0.06, 1.4))
    restitution, flight, wood = rng.uniform(0.6, 0.78), around(rng, 0.12, 1.4), rng.uniform(-9, 0)
    parts = []
    for time in (0.0, rng.uniform(0.015, 0.06)):
        speed = rng.uniform(0.7, 1)
        while speed > 0.07:
            level = 20 * np.log10(speed) + rng.normal(0, 2)
            parts += [(time, pen.struck(rng, level)), (time, desk.struck(rng, level + wood))]
            time += flight * speed * rng.uniform(0.8, 1.2)
            speed *= restitution
    return mix(parts)


def keyboard(rng: Generator) -> Wave:
    """A burst of typing. Each key bottoms out, which shakes the desk, and clacks again as it comes up."""
    colour = varied(rng, {200: -12, 700: -3, 3000: 0, 7000: -7, 12000: -14, 18000: -26}, ripple=2)
    band = {frequency: level for frequency, level in colour.items() if frequency > 200}
    caps = [Body(rng, band, modes=50, decay=around(rng, 0.06, 1.4), loss=0.3) for _ in range(4)]
    desk = Body(rng, {50: 0, 120: 0, 300: -12, 800: -24}, modes=14, decay=0.07)
    seconds, pace, thump = rng.uniform(1.1, 2.6), around(rng, 0.115, 1.35), rng.uniform(-14, -3)
    parts, time = [], 0.0
    while time < seconds:
        cap, level = caps[rng.integers(len(caps))], rng.normal(0, 3.5)
        parts += [
            (time, cap.struck(rng, level - 13, hardness=4000)),
            (time + rng.uniform(0.008, 0.02), cap.struck(rng, level)),
            (time + 0.015, desk.struck(rng, level + thump)),
            (time + rng.uniform(0.06, 0.12), cap.struck(rng, level - rng.uniform(3, 10))),
        ]
        time += min(0.35, pace * rng.lognormal(0, 0.45))
    return mix(parts)


def mouse(rng: Generator) -> Wave:
    """A microswitch snaps inside a thin shell when pressed and when let go: a click, or a double click."""
    shell = Body(rng, {900: -18, 2200: -1, 6000: 0, 11000: -3, 18000: -22}, modes=45, decay=around(rng, 0.04, 1.4))
    finger = Body(rng, {80: 0, 300: -4, 1200: -16}, modes=12, decay=0.025)
    hold, thump = rng.uniform(0.06, 0.11), rng.uniform(-28, -10)
    parts = []
    for time in np.arange(rng.choice([1, 1, 2])) * (hold + rng.uniform(0.06, 0.1)):
        parts += [
            (time, finger.struck(rng, thump)),
            (time + 0.002, shell.struck(rng)),
            (time + rng.uniform(0.003, 0.006), shell.struck(rng, -8)),
            (time + hold * rng.uniform(0.9, 1.1), shell.struck(rng, rng.uniform(-9, -2))),
        ]
    return mix(parts)


def switch(rng: Generator) -> Wave:
    """A rocker is loaded, snaps over and chatters; its spring and the wall box ring on."""
    box = Body(
        rng, {400: -16, 900: -3, 2500: 0, 7000: -3, 13000: -10, 19000: -30}, modes=90, decay=around(rng, 0.06, 1.5)
    )
    spring = Body(rng, {around(rng, 1100, 1.5): 0, 12000: -6}, modes=14, decay=around(rng, 0.3, 1.4), diffuse=0.05)
    snap = rng.uniform(0.015, 0.06)
    parts = [(0.0, box.struck(rng, rng.uniform(-30, -18), hardness=3000)), (snap, box.struck(rng))]
    parts.append((snap, spring.struck(rng, rng.uniform(-22, -11))))
    for delay in np.cumsum(rng.uniform(0.002, 0.008, rng.integers(1, 4))):
        parts.append((snap + delay, box.struck(rng, -3 - 700 * delay)))
    return mix(parts)
