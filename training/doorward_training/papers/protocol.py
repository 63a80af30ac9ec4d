"""The first paper's protocol: who is a user, which recordings are for testing, and the trials."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FACE_CONDITIONS = ("unchanged", "lighting", "rotation")
VOICE_CONDITIONS: dict[str, float | None] = {"noise-free": None, "0 dB": 0.0, "5 dB": 5.0}
SPLITS = ("recording", "lighting")
TRAIN, VALIDATION, TEST = range(3)
MIN_RECORDINGS = 3
VARIANTS = 4
"""Random transformations of each test recording in each condition."""
TEMPLATE_PAIRS = 10

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Plan:
    users: int = 45
    impostors: int = 6
    trials: int = 1000
    """In each cell, this many by users and as many by impostors."""
    epochs: int = 60
    batches: int = 8
    """In an epoch."""
    batch: int = 32
    validation_pairs: int = 128
    narrow: int = 1
    """Divides the width of every layer: 1 gives the published networks."""
    seed: int = 0


QUICK = Plan(users=4, impostors=2, trials=12, epochs=2, batches=3, batch=8, validation_pairs=8, narrow=16)


class Take(NamedTuple):
    """A recording in one condition. The variant seeds its transformation, so a take can be made again."""

    recording: int
    condition: int = 0
    variant: int = 0


class Probe(NamedTuple):
    face: Take
    voice: Take
    position: float
    """From 0 to 1: where in the utterance a system that hears one window takes it."""


def by_recording(people: Indices, seed: int) -> Indices:
    """Each recording's part: 65/5/30 within each person, with at least one in each part."""
    rng = np.random.default_rng(seed)
    parts = np.full(len(people), TRAIN)
    for person in np.unique(people):
        own = rng.permutation(np.flatnonzero(people == person))
        test, validation = max(1, round(0.30 * len(own))), max(1, round(0.05 * len(own)))
        parts[own[:test]] = TEST
        parts[own[test : test + validation]] = VALIDATION
    return parts


def by_session(people: Indices, sessions: NDArray[np.str_], users: int, seed: int) -> Indices | None:
    """One whole session of each user is for testing. None if someone has too little outside it."""
    rng = np.random.default_rng(seed)
    parts = np.full(len(people), TRAIN)
    for person in range(users):
        own = people == person
        test = own & (sessions == rng.choice(np.unique(sessions[own])))
        rest = rng.permutation(np.flatnonzero(own & ~test))
        if len(rest) < 2:
            return None
        parts[test] = TEST
        parts[rest[: max(1, round(0.05 * own.sum()))]] = VALIDATION
    return parts


@dataclass(frozen=True)
class Recordings:
    """One trait's recordings: whose each is, and its part. People from `users` up are impostors."""

    people: Indices
    parts: Indices
    users: int

    def of(self, part: int) -> Indices:
        """The users' recordings in a part. No system learns from an impostor, so all of theirs are tests."""
        user = self.people < self.users
        return np.flatnonzero(np.where(user, self.parts, TEST) == part)

    def draw(self, people: Indices, part: int, rng: np.random.Generator) -> Indices:
        """For each of `people`, one of their recordings in the part."""
        pool = self.of(part)
        pool = pool[np.argsort(self.people[pool], kind="stable")]
        first, last = (np.searchsorted(self.people[pool], people, side) for side in ("left", "right"))
        return pool[rng.integers(first, last)]


@dataclass(frozen=True)
class Split:
    faces: Recordings
    voices: Recordings

    @property
    def users(self) -> int:
        return self.faces.users

    def augmented(self, people: Indices, part: int, rng: np.random.Generator) -> list[Probe]:
        """A pair for each of `people`, each trait in a random condition and a fresh variant."""

        def takes(recordings: Recordings) -> list[Take]:
            chosen = recordings.draw(people, part, rng)
            return _takes(chosen, rng.integers(3, size=len(people)), rng.integers(2**31, size=len(people)))

        return list(map(Probe, takes(self.faces), takes(self.voices), rng.random(len(people))))

    def templates(self, seed: int) -> list[Probe]:
        """Ten unchanged training pairs for user 0, then ten for user 1…"""
        rng = np.random.default_rng([seed, 1])
        people = np.repeat(np.arange(self.users), TEMPLATE_PAIRS)
        faces, voices = (trait.draw(people, TRAIN, rng).tolist() for trait in (self.faces, self.voices))
        return list(map(Probe, map(Take, faces), map(Take, voices), rng.random(len(people))))


@dataclass(frozen=True)
class Trials:
    """Every cell holds the same attempts, users' first, so cells differ by their conditions alone."""

    people: Indices
    claims: Indices
    probes: list[Probe]
    """In the order face condition, voice condition, attempt."""

    @classmethod
    def draw(cls, split: Split, plan: Plan) -> "Trials":
        rng = np.random.default_rng([plan.seed, 2])
        turn = np.arange(plan.trials)
        people = np.concatenate([turn % plan.users, plan.users + turn % plan.impostors])
        claims = np.concatenate([people[: plan.trials], rng.integers(plan.users, size=plan.trials)])
        positions = rng.random(len(people))

        def conditions(recordings: Recordings, stream: int) -> list[list[Take]]:
            # A stream for each trait keeps the voice trials the same under both splits of the faces.
            rng = np.random.default_rng([plan.seed, stream])
            chosen, variants = recordings.draw(people, TEST, rng), rng.integers(VARIANTS, size=len(people))
            return [_takes(chosen, np.full(len(people), condition), variants) for condition in range(3)]

        faces, voices = conditions(split.faces, 3), conditions(split.voices, 4)
        return cls(people, claims, [p for f in faces for v in voices for p in map(Probe, f, v, positions)])


def _takes(recordings: Indices, conditions: Indices, variants: Indices) -> list[Take]:
    columns = (recordings, conditions, np.where(conditions > 0, variants, 0))
    return list(map(Take, *(column.tolist() for column in columns)))


class Scored(NamedTuple):
    """What a system makes of some probes."""

    scores: NDArray[np.floating]
    """(probes, users): higher is a better match."""
    guesses: Indices
    """The user that it names for each probe, or -1."""
