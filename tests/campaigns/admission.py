"""How often and how soon staged residents get in, through the real daemon with every check on.

    python tests/campaigns/admission.py FACES DIGITS

FACES has a folder of at least two photos for each person: the last stands at the door and the others enrol.
DIGITS has a folder for each speaker, with clips named `<digit>_<take>`. Faces are dealt out to households
of one person for each speaker. Each resident makes every kind of visit. The clock is simulated, so the times
do not depend on the machine or its load, and leave out the computing, which `doorward bench` measures.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click
from visits import Tally, show, visit

from doorward.daemon.core import Daemon
from doorward.errors import InputError
from doorward.media.files import IMAGE_ENDINGS, within
from doorward.media.photo import read_image
from doorward.store.home import Home
from doorward.tools.staging import backdrops, cast
from doorward.tools.staging.actor import Actor, DigitVoice, Manner
from doorward.tools.staging.porch import Porch
from doorward.tools.staging.stage import Stage

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PASS_SECONDS = (2.0, 3.0, 4.0)


@dataclass(frozen=True)
class Kind:
    manner: Callable[[], Manner] = Manner
    porch: Porch = Porch()  # noqa: RUF009 (it is frozen)
    backdrop: str | None = None
    wide: bool = False
    passes: int = 0
    """How often the resident walks past first."""
    borrowed_voice: bool = False
    silent: bool = False


KINDS = {
    "on cue": Kind(),
    **{name: Kind(backdrop=name) for name in backdrops.BACKDROPS},
    "early": Kind(lambda: Manner(reaction_seconds=-0.15)),
    "early, echoing porch": Kind(lambda: Manner(reaction_seconds=0), Porch(door_gain=1, echo_seconds=0.6)),
    "slow": Kind(lambda: Manner(reaction_seconds=2, pause_seconds=3)),
    "chatty": Kind(lambda: Manner(filler=cast.okay())),
    "after passing by": Kind(backdrop="wall", passes=6),
    "late camera": Kind(porch=Porch(camera_delay=1.5)),
    "late camera and sound": Kind(porch=Porch(camera_delay=1.5, microphone_delay=1.5)),
    "wide view": Kind(backdrop="doorway", wide=True),
    "impostor: a housemate's voice": Kind(borrowed_voice=True),
    "impostor: silent, loud echo": Kind(porch=Porch(door_gain=2, echo_seconds=1), silent=True),
}


def folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.iterdir() if path.is_dir())


def staged(kind: Kind, resident: Actor, housemate: DigitVoice, seed: int) -> Actor:
    voice = None if kind.silent else housemate if kind.borrowed_voice else resident.voice
    actor = replace(resident, manner=kind.manner(), voice=voice)
    return cast.before(kind.backdrop, actor, kind.wide, seed) if kind.backdrop else actor


def household(
    home: Home,
    people: list[Path],
    voices: list[DigitVoice],
    visits: int,
    tallies: dict[str, Tally],
    seed: int,
) -> None:
    bundle, residents = home.bundle(), []
    for number, (person, voice) in enumerate(zip(people, voices, strict=False)):
        *photos, at_the_door = (read_image(path) for path in within(person, IMAGE_ENDINGS))
        try:
            actor = cast.actor(bundle, at_the_door, voice, photos)
            cast.enrol(home, person.name, actor)
            residents.append((actor, voices[number - 1]))
        except InputError as error:  # counted as visits that failed
            for tally in tallies.values():
                tally.visits += visits
                tally.refusals[f"not enrolled: {error}"] += visits
    for name, tally in tallies.items():
        kind, stage = KINDS[name], Stage(lockstep=True)
        stage.porch = kind.porch
        with Daemon(home, stage.devices) as daemon:
            for number, (resident, housemate) in enumerate(residents * visits):
                actor = staged(kind, resident, housemate, seed + number)
                for turn in range(kind.passes):
                    stage.pass_by(actor, PASS_SECONDS[turn % len(PASS_SECONDS)])
                    stage.skip(10)
                tally.add(visit(stage, daemon, actor))


@click.command(help=__doc__)
@click.argument("faces", type=FOLDER)
@click.argument("digits", type=FOLDER)
@click.option("--people", type=click.IntRange(1), help="Use only this many faces.")
@click.option("--visits", type=click.IntRange(1), default=1, show_default=True, help="For each resident.")
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, help="Default: all.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def main(
    faces: Path, digits: Path, people: int | None, visits: int, kinds: tuple[str, ...], as_json: bool
) -> None:
    voices = [DigitVoice.read(folder) for folder in folders(digits)]
    everyone = folders(faces)[:people]
    if len(voices) < 2 or not everyone:
        raise click.UsageError("give at least one person's folder in FACES, and two speakers' in DIGITS")
    tallies = {name: Tally() for name in kinds or KINDS}
    for first in range(0, len(everyone), len(voices)):
        with tempfile.TemporaryDirectory() as folder:
            household(
                Home(folder), everyone[first : first + len(voices)], voices, visits, tallies, 100 * first
            )
    show(tallies, as_json)


if __name__ == "__main__":
    main()
