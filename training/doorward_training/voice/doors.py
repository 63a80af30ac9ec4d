"""Simulated doors: a few people of one corpus, enrolled through one channel and heard through another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from doorward.media.arrays import Floats
from doorward_training.sound.channel import Channel, Channels
from doorward_training.voice.clips import Clip

PEOPLE, ENROLLED, PROBES = 12, 4, 2
MOST_DOORS = 300
FULL_CORPUS = 40
"""A corpus is drawn by its people up to this many, so that the largest does not speak for all."""
SETTINGS = {
    "dry": 0.15,
    "shared": 0.25,
    "shared, other noise": 0.2,
    "reply": 0.25,
    "enrolment": 0.05,
    "apart": 0.1,
}
"""Which of enrolment and reply meet a channel, and whether it is the same one, with the share of doors."""


@dataclass(frozen=True, eq=False)
class Door:
    """`enrolments` and `replies` have rows of samples for each person, of other sessions if there are any."""

    corpus: str
    setting: str
    channel: Channel
    """That of the replies."""
    enrolments: list[Floats]
    replies: list[Floats]


def doors(clips: Sequence[Clip], channels: Channels) -> Iterator[Door]:
    """The same ones each time, and more for more people."""
    rng = np.random.default_rng(0)
    corpora: dict[str, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        corpora[clip.corpus][clip.person].append(clip)
    groups = [[own for own in people.values() if len(own) > 1] for people in corpora.values()]
    groups = [group for group in groups if len(group) > 1]
    sizes = np.minimum([len(group) for group in groups], FULL_CORPUS)
    for _ in range(min(MOST_DOORS, sum(map(len, groups)) * 3 // 4)):
        group = groups[rng.choice(len(groups), p=sizes / sizes.sum())]
        people = [_split(group[n], rng) for n in rng.permutation(len(group))[:PEOPLE]]
        setting = str(rng.choice(list(SETTINGS), p=list(SETTINGS.values())))
        pair = _channels(setting, channels, rng)
        heard = []
        for channel, side in zip(pair, zip(*people, strict=True), strict=True):
            played = channels.play(channel, np.stack([clip.samples for own in side for clip in own]), rng)
            heard.append(np.split(played, np.cumsum([len(own) for own in side])[:-1]))
        yield Door(group[0][0].corpus, setting, pair[1], *heard)


def _split(clips: Sequence[Clip], rng: np.random.Generator) -> tuple[list[Clip], list[Clip]]:
    clips = [clips[n] for n in rng.permutation(len(clips))]
    own = [clip for clip in clips if clip.session == clips[0].session]
    if len(own) == len(clips):
        own = clips[: max(len(clips) - PROBES, (len(clips) + 1) // 2)]
    return own[:ENROLLED], [clip for clip in clips if clip not in own][:PROBES]


def _channels(setting: str, channels: Channels, rng: np.random.Generator) -> tuple[Channel, Channel]:
    dry, first, other = Channel(), channels.draw(rng), channels.draw(rng)
    calm = replace(first.without_chatter(), noise_db=max(15, other.noise_db), noise_start=other.noise_start)
    return {
        "dry": (dry, dry),
        "shared": (first, first),
        "shared, other noise": (calm, first),
        "reply": (dry, first),
        "enrolment": (calm, dry),
        "apart": (other.without_chatter(), first),
    }[setting]
