"""Following faces from frame to frame. The detector runs only when it may find something new."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doorward.arrays import Grey
from doorward.vision.motion_gate import MotionGate

if TYPE_CHECKING:
    from doorward.vision.detect import FaceFinder
    from doorward.vision.face import Face

MOST_TRACKS = 4
LOST_SECONDS = 1.0
SEARCH_SECONDS = 0.2
"""Between searches while something moves in a scene without a face; the next two are for the other cases."""
SEARCH_BESIDE_SECONDS = 1.0
SEARCH_STILL_SECONDS = 3.0


@dataclass(eq=False)
class Track:
    face: Face
    seen: float
    """The time of the last frame that showed it."""


def _overlap(a: Face, b: Face) -> bool:
    """Two heads can't be this close, and one doesn't move further between frames."""
    return math.dist(a.centre, b.centre) < 1.25 * min(a.eye_distance, b.eye_distance)


class Watcher:
    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._gate = MotionGate()
        self._tracks: list[Track] = []
        self._searched = -math.inf
        self._moved = False

    def see(self, grey: Grey, time: float) -> list[Track]:
        """The tracks that go on, oldest first. Those in this very frame have `seen == time`."""
        self._moved |= self._gate.moved(grey)
        kept: list[Track] = []
        for track in self._tracks:
            if time - track.seen > LOST_SECONDS:
                continue
            face = self._finder.follow(grey, track.face)
            if face is not None and _overlap(face, track.face):
                track.face, track.seen = face, time
            if not any(_overlap(track.face, other.face) for other in kept):
                kept.append(track)
        self._tracks = kept
        if time - self._searched >= self._search_interval(time):
            self._search(grey, time)
        return list(self._tracks)

    def _search_interval(self, time: float) -> float:
        if any(track.seen < time for track in self._tracks):
            return SEARCH_SECONDS
        if not self._moved:
            return SEARCH_STILL_SECONDS
        return SEARCH_BESIDE_SECONDS if self._tracks else SEARCH_SECONDS

    def _search(self, grey: Grey, time: float) -> None:
        self._searched, self._moved = time, False
        for face in self._finder.find(grey):
            track = next((track for track in self._tracks if _overlap(face, track.face)), None)
            if track is None:
                self._tracks.append(Track(face, time))
            elif track.seen < time:
                track.face, track.seen = face, time
        # In a crowd, the faces nearest the camera are the ones at the door.
        for track in sorted(self._tracks, key=lambda track: -track.face.eye_distance)[MOST_TRACKS:]:
            self._tracks.remove(track)
