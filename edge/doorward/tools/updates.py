"""Installing a bundle, and going back. Nothing changes until everything has succeeded."""

from collections.abc import Callable

from doorward.errors import CheckFailed, InputError
from doorward.identity.gallery import Template
from doorward.identity.sampling import Embedder
from doorward.media.arrays import Floats, Grey
from doorward.models.bundle import Bundle
from doorward.store.home import Home
from doorward.tools.selftest import self_test

Progress = Callable[[str], None]


def install(home: Home, bundle: Bundle, progress: Progress | None = None, by: str = "cli") -> int:
    """Test `bundle`, embed the residents with it and switch to it. Returns how many were embedded."""
    return _switch(home, bundle, f"bundle {bundle.id} installed", progress, by)


def mend(home: Home, progress: Progress | None = None, by: str = "cli") -> int:
    """Make damaged templates again from their stored samples. Returns how many were made."""
    bundle = home.bundle()
    return _switch(home, bundle, f"templates for bundle {bundle.id} mended", progress, by)


def roll_back(home: Home, progress: Progress | None = None, by: str = "cli") -> int:
    """Switch to the bundle that was active before. Doing it twice goes forward again."""
    with home.store() as store:
        slots = store.bundles.slots()
        if len(slots) < 2:
            raise InputError("there is no earlier bundle to go back to")
        bundle = store.bundles.open(slots[1])
    return _switch(home, bundle, f"rolled back to bundle {bundle.id}", progress, by)


def _switch(home: Home, bundle: Bundle, reason: str, progress: Progress | None, by: str) -> int:
    self_test(bundle)
    embedder = Embedder(bundle)

    def embed(name: str, portraits: list[Grey], clips: list[Floats]) -> Template:
        if progress:
            progress(name)
        faces, voices = embedder.reembed(portraits, clips)
        if not len(faces) or not len(voices):
            raise CheckFailed(
                f"bundle {bundle.id} finds no {'speech' if len(faces) else 'face'} in the stored samples of "
                f"{name}, who would be locked out. Nothing was changed. Enrol them afresh first"
            )
        return Template(name, faces, voices)

    with home.store() as store:
        return store.bundles.switch(bundle, embed, reason=reason, by=by)
