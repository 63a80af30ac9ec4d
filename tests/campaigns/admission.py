"""How often staged residents get in within two prompts, through the real daemon with every check on.

    python tests/campaigns/admission.py FACES DIGITS

FACES has a folder of at least two photos for each person: the last stands at the door and the others enrol.
DIGITS has a folder for each speaker, with clips named `<digit>_<take>`. Faces are dealt out to households
of one person for each speaker. Each resident also comes once with a housemate's voice.
"""

import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from doorward.daemon.core import Daemon
from doorward.errors import InputError
from doorward.media.files import IMAGE_ENDINGS, within
from doorward.media.photo import read_image
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice
from doorward.tools.staging.stage import Stage

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.iterdir() if path.is_dir())


def household(
    home: Home,
    people: list[Path],
    voices: list[DigitVoice],
    visits: int,
    counts: Counter[str],
    reasons: Counter[str],
) -> None:
    bundle, residents = home.bundle(), []
    for number, (person, voice) in enumerate(zip(people, voices, strict=False)):
        *photos, at_the_door = (read_image(path) for path in within(person, IMAGE_ENDINGS))
        try:
            actor = cast.actor(bundle, at_the_door, voice, photos)
            cast.enrol(home, person.name, actor)
            residents.append((actor, replace(actor, voice=voices[number - 1])))
        except InputError as error:  # counted as visits that failed
            counts["visits"] += visits
            reasons[f"not enrolled: {error}"] += visits
    stage = Stage(lockstep=True)
    with Daemon(home, stage.devices) as daemon:
        for resident, impostor in residents:
            for _ in range(visits):
                outcome = stage.visit(daemon, resident, 2)
                counts["visits"] += 1
                counts["within_two_prompts"] += outcome.opened
                counts["at_first_prompt"] += outcome.opened and outcome.prompts == 1
                if not outcome.opened:
                    reasons[outcome.reason] += 1
                    stage.skip(15 * 60)
            counts["impostor_visits"] += 1
            counts["impostors_admitted"] += stage.visit(daemon, impostor, 2).opened


@click.command(help=__doc__)
@click.argument("faces", type=FOLDER)
@click.argument("digits", type=FOLDER)
@click.option("--people", type=click.IntRange(1), help="Use only this many faces.")
@click.option("--visits", type=click.IntRange(1), default=2, show_default=True, help="For each resident.")
def main(faces: Path, digits: Path, people: int | None, visits: int) -> None:
    voices = [DigitVoice.read(folder) for folder in folders(digits)]
    everyone = folders(faces)[:people]
    if len(voices) < 2 or not everyone:
        raise click.UsageError("give at least one person's folder in FACES, and two speakers' in DIGITS")
    counts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for first in range(0, len(everyone), len(voices)):
        with tempfile.TemporaryDirectory() as folder:
            household(Home(folder), everyone[first : first + len(voices)], voices, visits, counts, reasons)
    share = round(counts["within_two_prompts"] / counts["visits"], 3)
    click.echo(json.dumps({**counts, "share": share, "refusals": dict(reasons.most_common())}, indent=2))


if __name__ == "__main__":
    main()
