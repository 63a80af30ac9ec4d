"""Installing a bundle, and going back. Nothing changes until everything has succeeded."""

from collections.abc import Callable

from doorward.errors import CheckFailed, InputError
from doorward.identity.gallery import Template
from doorward.identity.sampling import Embedder
from doorward.media.arrays import Floats, Grey
from doorward.models.bundle import Bundle
from doorward.store.bundles import Overtaken, key_of
from doorward.store.home import Home
from doorward.tools.selftest import self_test

Progress = Callable[[str], None]


def install(home: Home, bundle: Bundle, progress: Progress | None = None, by: str = "cli") -> int:
    """Test `bundle`, embed the residents with it and switch to it. Returns how many were embedded."""
    return _switch(home, bundle, f"bundle {bundle.id} installed", progress, by, _is_shipped(bundle))


def follow(home: Home, progress: Progress | None = None) -> int | None:
    """Move a home from an earlier release's bundle to this one's. None if there is nothing to do.

    A bundle that the owner installed, or rolled back to, is left alone.
    """
    bundle = Bundle.open()
    with home.store() as store, store.database.reading():
        if not store.bundles.behind(bundle):
            return None
        active = store.bundles.active()
    try:
        reason = f"moved to bundle {bundle.id}, which this release ships"
        return _switch(home, bundle, reason, progress, "update", shipped=True, replacing=active)
    except Overtaken:
        return None


def mend(home: Home, progress: Progress | None = None, by: str = "cli") -> int:
    """Make damaged templates again from their stored samples. Returns how many were made."""
    bundle = home.bundle()
    return _switch(home, bundle, f"templates for bundle {bundle.id} mended", progress, by)


def roll_back(
    home: Home, progress: Progress | None = None, by: str = "cli", *, with_release: bool = False
) -> int:
    """Switch to the bundle that was active before. Doing it twice goes forward again.

    Updates then leave it alone, unless it is this release's own, or goes back only `with_release`.
    """
    with home.store() as store:
        slots = store.bundles.slots()
        if len(slots) < 2:
            raise InputError("there is no earlier bundle to go back to")
        if with_release and any(slot.key not in store.bundles.following() for slot in slots):
            raise InputError("no update made the last change of models, so it is not undone with a release")
        bundle = store.bundles.open(slots[1])
    shipped = None if with_release else _is_shipped(bundle)
    return _switch(home, bundle, f"rolled back to bundle {bundle.id}", progress, by, shipped)


def _is_shipped(bundle: Bundle) -> bool:
    return key_of(bundle) == key_of(Bundle.open())


def _switch(
    home: Home,
    bundle: Bundle,
    reason: str,
    progress: Progress | None,
    by: str,
    shipped: bool | None = None,
    replacing: str | None = None,
) -> int:
    self_test(bundle)
    embedder = Embedder(bundle)

    def embed(name: str, portraits: list[Grey], clips: list[Floats]) -> Template:
        if progress:
            progress(name)
        faces, voices = embedder.reembed(portraits, clips)
        if not len(faces) or (clips and not len(voices)):
            raise CheckFailed(
                f"bundle {bundle.id} finds no {'speech' if len(faces) else 'face'} in the stored samples of "
                f"{name}, who would be locked out. Nothing was changed. Enrol them afresh first"
            )
        return Template(name, faces, voices)

    with home.store() as store:
        return store.bundles.switch(bundle, embed, reason=reason, by=by, shipped=shipped, replacing=replacing)
