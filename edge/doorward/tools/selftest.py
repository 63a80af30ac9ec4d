"""Shows that a bundle works on this machine, before a door depends on it. It is no measure of accuracy."""

import numpy as np

from doorward.errors import CheckFailed, DoorwardError
from doorward.identity.gallery import Template
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import Embedder
from doorward.models.bundle import Bundle
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice

DIGITS, OTHER_DIGITS = "4719", "2853"


def self_test(bundle: Bundle) -> None:
    """Enrols a staged resident in memory, and runs every model on her and on impostors."""
    try:
        faults = [fault for holds, fault in _trials(bundle) if not holds]
    except (DoorwardError, ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
        faults = [f"it does not run ({type(error).__name__}: {error})"]
    if faults:
        raise CheckFailed(f"bundle {bundle.id} failed its self-test: {'; '.join(faults)}")


def _trials(bundle: Bundle) -> list[tuple[bool, str]]:
    models, resident = LoadedModels.of(bundle), cast.hopper(bundle)
    assert resident.voice
    template = Template("resident", *Embedder(bundle).reembed(resident.photos, resident.voice.enrolment()))
    matcher = Matcher(bundle, [template])
    frame = resident.frame()
    noise = np.random.default_rng(0).integers(0, 256, frame.shape, np.uint8)
    face = models.finder.find(frame)[0]
    seen = models.encoder.embed(frame, face)
    own = models.listener.hear(resident.reply(DIGITS))
    other = models.listener.hear(DigitVoice.read(cast.VOICES / "john").say(DIGITS))
    if own.embedding is None or other.embedding is None:
        return [(False, "it hears no speech")]
    resident_match = matcher.decide(seen, own.embedding, own.speech_seconds)
    impostor_match = matcher.decide(seen, other.embedding, other.speech_seconds)
    return [
        (resident_match.identity is not None, "it refuses the staged resident"),
        (impostor_match.identity is None, "it accepts her face with another voice"),
        (matcher.claim(models.encoder.embed(noise, face)) is None, "it takes noise for her face"),
        (not models.finder.find(np.full_like(frame, 128)), "it finds a face in a blank frame"),
        (own.says(DIGITS), "it refuses the right digits"),
        (not own.says(OTHER_DIGITS), "it accepts the wrong digits"),
        (bool(np.isfinite(models.liveness.texture(frame, face))), "its texture score is not a number"),
    ]
