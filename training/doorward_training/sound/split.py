"""Which people, rooms and noises are trained on, which validate, and which are kept for tests."""

from doorward_training.manifest import Sample, is_held_out, only_validates

DEFAULT_SHARE = 0.1
SHARES = {
    "librispeech-dev": 0.45,  # the only speakers with several sessions
    "librispeech-train": 0.0,
    "accent-archive": 0.04,
    "speech-commands": 0.05,
    "crema-d": 0.15,
    "synthetic-digits": 0.0,
    "mit-rooms": 0.2,
    "esc10": 0.15,
}


def speaker(recording: Sample) -> str:
    return f"{recording.corpus}/{recording.person}"


def is_noise(recording: Sample) -> bool:
    return recording.corpus == "esc10" or recording.corpus.startswith("noise")


def is_room(recording: Sample) -> bool:
    return recording.corpus == "mit-rooms" or recording.corpus.startswith("rooms")


def is_speech(recording: Sample) -> bool:
    return not is_noise(recording) and not is_room(recording)


def is_test(recording: Sample) -> bool:
    if recording.corpus == "esc10":
        return recording.session == "5"
    if recording.corpus == "speechocean762":
        return is_held_out(f"test/{speaker(recording)}", 0.25)
    return recording.corpus == "an4" and "an4test_clstk" in recording.path.parts


def is_validation(recording: Sample, least_share: float = 0.0) -> bool:
    share = 1 if only_validates(recording.corpus) else SHARES.get(recording.corpus, DEFAULT_SHARE)
    name = speaker(recording) if is_speech(recording) else recording.path.name
    return not is_test(recording) and is_held_out(name, max(share, least_share))


def is_training(recording: Sample) -> bool:
    return not (is_test(recording) or is_validation(recording))
