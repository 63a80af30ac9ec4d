"""Measuring both parts of the liveness check as the door runs them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, groupby
from pathlib import Path
from statistics import median

import numpy as np

from doorward.media.photo import read_image
from doorward.media.sound import read_sound
from doorward.speech.listener import Listener
from doorward.speech.utterance import Utterance
from doorward.tools.staging.mouth import open_mouth
from doorward.vision.detect import FaceFinder, central
from doorward.vision.lipsync import MOST_DELAY_SECONDS
from doorward.vision.liveness import MOTION_THRESHOLD, Liveness
from doorward.vision.motion import MotionWatch
from doorward_training.liveness import clips, nuaa
from doorward_training.liveness.clips import Frame
from doorward_training.liveness.talking import Take
from doorward_training.manifest import Sample

Outcomes = dict[str, list[bool]]
"""For each kind of trial, whether each one passed. A trial in which no face is found does not pass."""
RATES = 5, 10, 15, 30
TALKING_RATES = 10, 15, 25
REPLY_SECONDS = 2.0
SILENT_SECONDS = 6.0
"""About as long as it takes to key in a code."""
LEAST_FRAMES = 6
"""Of a window that motion is judged on: fewer would fail for that reason alone."""


class LivenessMeter:
    def __init__(self, finder: FaceFinder, liveness: Liveness) -> None:
        self._finder, self._liveness = finder, liveness

    def stills(self, samples: Iterable[Sample]) -> list[bool]:
        return [self._skin(self._seen([sample], lambda _: 0.0)) for sample in samples]

    def windows(self, frames: Sequence[Sample]) -> Outcomes:
        """NUAA's videos: texture over each second, and motion over spans as long as a reply."""
        outcomes: Outcomes = defaultdict(list)
        rng = np.random.default_rng(0)
        for span in nuaa.windows(frames, REPLY_SECONDS):
            name, seen = f"nuaa {span[0].session}", self._seen(span, nuaa.time)
            for second in sorted({int(nuaa.time(frame)) for frame in span}):
                outcomes[f"texture: {name}"].append(self._skin([f for f in seen if int(f[2]) == second]))
            if len(span) < LEAST_FRAMES:
                continue
            if span[0].session == nuaa.PRINT:
                outcomes[f"motion: {name}"].append(moves(seen))
                outcomes[f"both: {name}"].append(outcomes[f"motion: {name}"][-1] and self._skin(seen))
                continue
            outcomes[f"motion: {name}, silent"].append(moves(seen))
            opening = clips.syllables(rng)
            talking = [(open_mouth(grey, face, opening(time)), face, time) for grey, face, time in seen]
            outcomes[f"motion: {name}, opened mouth"].append(moves(self._tracked(talking)))
        return outcomes

    def silent(self, frames: Sequence[Sample]) -> Outcomes:
        """NUAA's videos, as visitors who do not speak."""
        outcomes: Outcomes = defaultdict(list)
        for span in nuaa.windows(frames, SILENT_SECONDS):
            if len(span) >= 2 * LEAST_FRAMES:
                outcomes[f"silent: nuaa {span[0].session}"].append(self._alive(self._seen(span, nuaa.time)))
        return outcomes

    def talking(self, videos: Sequence[Path], listener: Listener) -> Outcomes:
        """At each frame rate in turn, as filmed and on a porch; with their own sound, and others'."""
        outcomes: Outcomes = defaultdict(list)
        rng = np.random.default_rng(0)
        for (n, path), fps in zip(enumerate(videos), cycle(TALKING_RATES)):
            take = Take.read(path).at(fps)
            for place, shown in (("studio", take), ("porch", take.on_a_porch(rng))):
                frames, speech = list(shown.tracked(self._finder)), listener.hear(shown.sound)
                passed = self._replies(frames, speech)
                outcomes[f"talking: {place}"].append(passed)
                outcomes[f"talking: at {fps} a second"].append(passed)
                late = [(grey, face, time + MOST_DELAY_SECONDS) for grey, face, time in frames]
                outcomes["talking: late"].append(self._replies(late, speech))
                outcomes["talking: late, as usual"].append(self._replies(late, speech, MOST_DELAY_SECONDS))
                for which, ahead in (("the next", 1), ("a distant", len(videos) // 2)):
                    other = listener.hear(read_sound(videos[(n + ahead) % len(videos)]))
                    outcomes[f"talking: {which} video's sound"].append(self._replies(frames, other))
        return outcomes

    def simulated(self, samples: Sequence[Sample]) -> Outcomes:
        """Each person's first picture in every simulated clip; in turn with their second, if that smiles."""
        outcomes: Outcomes = defaultdict(list)
        rng = np.random.default_rng(0)
        people = groupby(samples, lambda sample: sample.person or sample.path)
        for (_, pictures), fps in zip(people, cycle(RATES)):
            own = list(pictures)
            for grey, face, _ in self._seen(own[:1], lambda _: 0.0):
                trials = [(f"photo {name}", handling, None) for name, handling in clips.HANDLINGS.items()]
                mouths = dict(clips.MOUTHS)
                for smile in self._seen([s for s in own if "smil" in s.path.stem][:1], lambda _: 0.0):
                    mouths["neutral and smiling"] = clips.alternate(*smile[:2])
                for name, handling, mouth in [
                    *trials,
                    *((name, clips.HEAD, m) for name, m in mouths.items()),
                ]:
                    clip = clips.film(grey, face, handling, fps, rng, mouth)
                    frames = list(self._tracked(clip))
                    outcomes[f"motion: {name}"].append(moves(frames))
                    if mouth is None:
                        outcomes["silent: photo"].append(self._alive(frames))
        return outcomes

    def _replies(self, frames: Iterable[Frame], speech: Utterance, usual_delay: float = 0.0) -> bool:
        """As the door asks: at the end of the speech, then at each frame while the verdict is pending."""
        self._liveness.reset()
        for grey, face, time in frames:
            self._liveness.add(grey, face, time)
            if time >= speech.end:
                verdict = self._liveness.verdict(speech.start, speech.end, speech.samples, usual_delay)
                if not verdict.pending:
                    return verdict.live
        return False

    def _alive(self, frames: Sequence[Frame]) -> bool:
        """Asked at each frame, as long as the verdict is pending."""
        self._liveness.reset()
        for grey, face, time in frames:
            self._liveness.add(grey, face, time)
            if not (verdict := self._liveness.silent_verdict(frames[0][2], time)).pending:
                return verdict.live
        return False

    def _seen(self, samples: Iterable[Sample], when: Callable[[Sample], float]) -> list[Frame]:
        frames = []
        for sample in samples:
            grey = read_image(sample.path)
            if faces := self._finder.find(grey):
                frames.append((grey, central(faces, grey.shape), when(sample)))
        return frames

    def _tracked(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """With the landmarks that the product reads from each frame. Where it finds none, the given ones."""
        for grey, face, time in frames:
            yield grey, self._finder.follow(grey, face) or face, time

    def _skin(self, frames: Sequence[Frame]) -> bool:
        scores = [self._liveness.texture(grey, face) for grey, face, _ in frames]
        return bool(scores) and median(scores) >= self._liveness.texture_threshold


def moves(frames: Iterable[Frame]) -> bool:
    """Whether the mouth moves enough. With a sound it must also move in step, so no more than these pass."""
    watch, times = MotionWatch(), []
    for grey, face, time in frames:
        watch.add(grey, face, time)
        times.append(time)
    return len(times) > 1 and (watch.talk(times[0], times[-1]) or 0.0) >= MOTION_THRESHOLD
