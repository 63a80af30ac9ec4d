"""A face found in a picture."""

from dataclasses import dataclass
from functools import cached_property

from doorward.media.arrays import Floats
from doorward.vision.align import Pose


@dataclass(frozen=True, eq=False)
class Face:
    landmarks: Floats
    """(x, y) of both eyes, the nose and both corners of the mouth; of a pair, the picture's left first."""
    score: float = 1.0

    @cached_property
    def pose(self) -> Pose:
        return Pose.of(self.landmarks)

    @property
    def centre(self) -> tuple[float, float]:
        return self.pose.centre.real, self.pose.centre.imag

    @property
    def eye_distance(self) -> float:
        """In pixels, as if the head faced the camera."""
        return abs(self.pose.axis)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height. It may reach beyond the picture."""
        (x, y), size = self.centre, self.eye_distance
        return round(x - 1.15 * size), round(y - 1.5 * size), round(2.3 * size), round(2.9 * size)

    def within(self, shape: tuple[int, ...]) -> bool:
        """Whether all the landmarks lie inside a picture of `shape`."""
        height, width = shape
        return all(0 <= x < width and 0 <= y < height for x, y in self.landmarks.tolist())
