"""The demo's two people as they stand at the door, with their faces."""

from functools import cache

from doorward.models.bundle import Bundle
from doorward.tools.staging import cast
from doorward.vision.detect import FaceFinder

NAMES = "hopper", "astronaut"


@cache
def staged(name="hopper"):
    return getattr(cast, name)(Bundle.open())


@cache
def portrait(name="hopper"):
    grey = staged(name).poses[0]
    return grey, FaceFinder.of(Bundle.open()).find(grey)[0]
