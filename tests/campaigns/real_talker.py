"""How often and how soon a real talker gets in, through the real daemon with every check on.

    python tests/campaigns/real_talker.py GRID

GRID is the GRID corpus's first talker: 1,000 `.mpg` videos of sentences, each with its `.align` word times.
He enrols from the first 500. At the door, each digit of his reply is cut with its pictures from one of the
last 500, and between replies he is shown as he waits before a sentence. The clock is simulated.
"""

import tempfile
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from random import Random

import click
import numpy as np
from visits import Tally, show, visit

from doorward.daemon.core import Daemon
from doorward.enrolment.enrolling import enrol
from doorward.media.arrays import Floats, Grey
from doorward.media.sound import RATE, read_sound
from doorward.media.video import read_frames
from doorward.speech.prompts import WORDS
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import Actor, Manner, Setting
from doorward.tools.staging.porch import Porch
from doorward.tools.staging.stage import Stage

FPS, TICKS = 25, 25_000
"""Frames, and the units of an `.align` file, to a second."""
FRAME = RATE // FPS
GAP_FRAMES, WAITING_FRAMES = 3, 8
ENROLMENT = ("47190", "28536", "90362", "15847", "63021", "74958")
FADE = np.linspace(0, 1, RATE // 200, dtype=np.float32)


@lru_cache(maxsize=8)
def frames_of(video: Path) -> list[Grey]:
    return [grey for _, grey in read_frames(video, FPS)]


class Takes:
    """The places where these videos say each digit, as first and last-plus-one frames."""

    def __init__(self, videos: list[Path], random: Random) -> None:
        self.videos, self._random = videos, random
        self._places: dict[str, list[tuple[Path, int, int]]] = defaultdict(list)
        self.unhurried: list[Path] = []
        """The videos in which he waits for long enough before he speaks."""
        for video in videos:
            for start, end, word in map(str.split, video.with_suffix(".align").read_text().splitlines()):
                if (start, word) == ("0", "sil") and int(end) * FPS // TICKS >= 2 * WAITING_FRAMES:
                    self.unhurried.append(video)
                if word in WORDS:
                    place = video, int(start) * FPS // TICKS, -(-int(end) * FPS // TICKS)
                    self._places[str(WORDS.index(word))].append(place)

    def draw(self, digits: str) -> list[tuple[Path, int, int]]:
        return [self._random.choice(self._places[digit]) for digit in digits]


def sound_of(video: Path, first: int, end: int, gap: int = GAP_FRAMES) -> Floats:
    word = read_sound(video)[first * FRAME : end * FRAME].copy()
    word[: len(FADE)] *= FADE
    word[-len(FADE) :] *= FADE[::-1]
    return np.pad(word, (gap * FRAME, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Talker(Actor):
    """`poses` are the frames in which he waits. In a gap between digits, the picture stands still."""

    takes: Takes
    mouth_shut: bool = False
    """He only waits, while his reply is played."""
    shown: list[Grey] = field(default_factory=list)

    def reply(self, digits: str) -> Floats:
        sounds = []
        self.shown.clear()
        for place, (video, first, end) in enumerate(self.takes.draw(digits)):
            gap = GAP_FRAMES * bool(place) + round(self.manner.pause_seconds * FPS) * (place == 2)
            self.shown.extend([*self.shown[-1:] * gap, *frames_of(video)[first:end]])
            sounds.append(sound_of(video, first, end, gap))
        if self.manner.filler is not None:
            frames = len(self.manner.filler) // FRAME + GAP_FRAMES
            self.shown[:0] = self.shown[:1] * frames
            sounds.insert(0, np.pad(self.manner.filler, (0, frames * FRAME - len(self.manner.filler))))
        return np.concatenate(sounds)

    def picture(self, time: float, reply: Floats, seconds: float) -> Grey:
        if not self.mouth_shut and 0 <= seconds * FPS < len(self.shown):
            return self.shown[int(seconds * FPS)]
        turn = len(self.poses) - 1
        return self.poses[abs(int(time * FPS) % (2 * turn) - turn)]


KINDS = {
    "on cue": (Manner, Porch()),
    "early": (lambda: Manner(reaction_seconds=-0.15), Porch()),
    "slow": (lambda: Manner(reaction_seconds=2, pause_seconds=3), Porch()),
    "chatty": (lambda: Manner(filler=cast.okay()), Porch()),
    "echoing porch": (Manner, Porch(door_gain=1, echo_seconds=0.6)),
    "late camera": (Manner, Porch(camera_delay=1.5)),
    "impostor: his voice, his mouth shut": (Manner, Porch()),
}


def enrol_from(home: Home, takes: Takes) -> None:
    faces = [frames_of(video)[10 * n] for n, video in enumerate(takes.videos[:: len(takes.videos) // 5][:5])]
    voices = [np.concatenate([sound_of(*place) for place in takes.draw(digits)]) for digits in ENROLMENT]
    enrol(home, "Talker", faces=faces, voices=voices, consent="staged: from a public corpus")


@click.command(help=__doc__)
@click.argument("grid", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--visits", type=click.IntRange(1), default=20, show_default=True, help="Of each kind.")
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, help="Default: all.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def main(grid: Path, visits: int, kinds: tuple[str, ...], as_json: bool) -> None:
    videos, random = sorted(grid.rglob("*.mpg")), Random(0)
    if len(videos) != 1000:
        raise click.UsageError(f"{grid} has {len(videos)} .mpg videos, not one GRID talker's 1,000")
    takes, tallies = Takes(videos[500:], random), {name: Tally() for name in kinds or KINDS}
    with tempfile.TemporaryDirectory() as folder:
        enrol_from(home := Home(folder), Takes(videos[:500], random))
        for name, tally in tallies.items():
            stage = Stage(lockstep=True)
            manner, stage.porch = KINDS[name]
            with Daemon(home, stage.devices) as daemon:
                for _ in range(visits):
                    waiting = frames_of(random.choice(takes.unhurried))[:WAITING_FRAMES]
                    empty = np.full_like(waiting[0], waiting[0][0, 0])
                    talker = Talker(waiting, [], None, takes=takes, mouth_shut=name.startswith("impostor"))
                    setting = Setting(empty, np.ones(empty.shape, np.float32))
                    tally.add(visit(stage, daemon, replace(talker, manner=manner(), setting=setting)))
    show(tallies, as_json)


if __name__ == "__main__":
    main()
