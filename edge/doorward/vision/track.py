"""Following faces from frame to frame. The detector runs only when it may find something new."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from doorward.media.arrays import Floats, Grey
from doorward.vision.detect import FaceFinder, Window, tiles
from doorward.vision.face import Face
from doorward.vision.motion_gate import MotionGate

MOST_TRACKS = 4
LOST_SECONDS = 1.0
SEARCH_SECONDS = 0.2
"""Between searches while something moves in a scene without a face; the next two are for the other cases."""
SEARCH_BESIDE_SECONDS = 1.0
SEARCH_STILL_SECONDS = 3.0
TILES_PER_SEARCH = 3
"""Of a wide frame, beside the whole of it. The others that have stirred wait for the next search."""


@dataclass(eq=False)
class Track:
    face: Face
    seen: float
    """The time of the last frame that showed it."""


def _overlap(a: Face, b: Face) -> bool:
    """Two heads can't be this close, and one doesn't move further between frames."""
    return math.dist(a.centre, b.centre) < 1.25 * min(a.eye_distance, b.eye_distance)


class FaceTracker:
    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._gate = MotionGate()
        self._tracks: list[Track] = []
        self._searched = -math.inf
        self._moved = False
        self._stirred: dict[Window, None] = {}
        """The tiles in which something has moved since they were searched, the longest waiting first."""
        self._quiet_searches = 0

    def see(self, grey: Grey, time: float) -> list[Track]:
        """The tracks that go on, oldest first. Those in this very frame have `seen == time`."""
        if self._gate.moved(grey):
            self._moved = True
            self._stir(grey, *self._gate.places(grey.shape))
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
        if not (self._moved or self._stirred):
            return SEARCH_STILL_SECONDS
        return SEARCH_BESIDE_SECONDS if self._tracks else SEARCH_SECONDS

    def _stir(self, grey: Grey, x: Floats, y: Floats) -> None:
        self._stirred.update((tile, None) for tile in tiles(grey.shape) if tile.holds(x, y))

    def _find(self, grey: Grey, time: float) -> list[Face]:
        whole, parts = Window.whole(grey.shape), tiles(grey.shape)
        lost = [track for track in self._tracks if track.seen < time]
        for track in lost:
            self._stir(grey, *np.transpose([track.face.centre]))
        if not (self._moved or self._stirred or lost):  # one window at a time: a wide view idles as cheaply
            self._quiet_searches += 1
            turn, odd = divmod(self._quiet_searches, 2)
            return self._finder.find_in(grey, [parts[turn % len(parts)] if odd and parts else whole])
        due = list(self._stirred)[:TILES_PER_SEARCH]
        for tile in due:
            del self._stirred[tile]
        faces = self._finder.find_in(grey, [whole, *due])
        return faces or self._finder.find_in(grey, [Window.whole(grey.shape, shadows=True)])

    def _search(self, grey: Grey, time: float) -> None:
        faces = self._find(grey, time)
        self._searched, self._moved = time, False
        for face in faces:
            track = next((track for track in self._tracks if _overlap(face, track.face)), None)
            if track is None:
                self._tracks.append(Track(face, time))
            elif track.seen < time:
                track.face, track.seen = face, time
        # In a crowd, the faces nearest the camera are the ones at the door.
        for track in sorted(self._tracks, key=lambda track: -track.face.eye_distance)[MOST_TRACKS:]:
            self._tracks.remove(track)
