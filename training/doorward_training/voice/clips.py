"""Who trains the speaker network and who validates it, and even clips of their speech."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from doorward.media.arrays import Floats
from doorward.speech.sinc import RATE
from doorward_training.sound.recordings import Recording, to_floats
from doorward_training.sound.split import is_speech, is_test, is_validation
from doorward_training.voice.batches import by_speaker

SECONDS = 2.7
LEAST_SHARES = {"an4": 1.0}
"""Of speakers who validate. AN4, with one microphone, letters and digits, is the nearest to a door."""


@dataclass(frozen=True, eq=False)
class Clip:
    person: str
    session: str
    corpus: str
    samples: Floats


def split(
    recordings: Sequence[Recording], share: float | None = None
) -> tuple[list[Recording], list[Recording]]:
    """Training and validation speakers. For an encoder trained elsewhere, `share` of them validate."""
    training, validation = [], []
    for item in filter(is_speech, recordings):
        if is_validation(item, LEAST_SHARES.get(item.corpus, share or 0)):
            validation.append(item)
        elif not is_test(item) and not item.corpus.startswith("synthetic"):
            training.append(item)
    return training, validation


def clips(recordings: Sequence[Recording], each_session: int = 8) -> list[Clip]:
    """Up to three sessions' worth for each speaker, spread over the sessions and within them."""
    size, found = int(SECONDS * RATE), []
    for person, group in by_speaker(recordings).items():
        sessions = defaultdict(list)
        for recording in group:
            sessions[recording.session].append(recording.samples)
        takes = []
        for session, parts in sessions.items():
            joined = np.concatenate(parts)
            starts = np.linspace(0, len(joined) - size, min(each_session, len(joined) // size)).astype(int)
            takes.append(
                [Clip(person, session, group[0].corpus, to_floats(joined[n : n + size])) for n in starts]
            )
        found += [clip for clip in chain(*zip_longest(*takes)) if clip][: 3 * each_session]
    return found
