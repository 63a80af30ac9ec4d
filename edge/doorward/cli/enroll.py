"""`doorward enroll`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click

from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show
from doorward.errors import InputError, LookAlike, NameTaken, UnlikeEnrolled

WAYS_OUT = {
    NameTaken: "Use --add for more samples, or --replace",
    LookAlike: "Use --add with that name, or remove it. If these are different people, such as twins, "
    "say so with --different-from and that name",
    UnlikeEnrolled: "To start afresh, use --replace",
}


@contextmanager
def _with_way_out() -> Iterator[None]:
    try:
        yield
    except (NameTaken, LookAlike, UnlikeEnrolled) as error:
        raise InputError(f"{error}. {WAYS_OUT[type(error)]}") from error


@click.command("enroll", cls=SeveralAfterOneFlag)
@click.argument("name")
@click.option("--face", "faces", multiple=True, metavar="FILE...", help="Photos of this person, or folders.")
@click.option("--voice", "voices", multiple=True, metavar="FILE...", help="Their speech, or folders of it.")
@click.option("--video", "videos", multiple=True, metavar="FILE...", help="Videos of them speaking.")
@click.option("--no-voice", is_flag=True, help="Enrol the face alone. They then need a PIN or a card.")
@click.option("--add", is_flag=True, help="Add samples to a resident who is already enrolled.")
@click.option("--replace", is_flag=True, help="Erase this resident's samples, and store these.")
@click.option("--schedule", metavar="TEXT", help='When they may enter, such as "mon-fri 08:00-18:00".')
@click.option("--expires", metavar="WHEN", help="For a guest: when access ends, such as 2027-03-01 or 3d.")
@click.option(
    "--different-from",
    multiple=True,
    metavar="NAME...",
    help="Confirm that this is a different person from a resident who looks alike. It is logged.",
)
@click.option("--consent", is_flag=True, help="Record that the person has agreed. The guide won't ask.")
@click.option("--camera", metavar="SRC", help="For the guide, in place of the one in the settings.")
@click.option("--microphone", metavar="SRC", help="Likewise.")
@json_option
@_with_way_out()
def command(
    name: str,
    faces: tuple[str, ...],
    voices: tuple[str, ...],
    videos: tuple[str, ...],
    no_voice: bool,
    add: bool,
    replace: bool,
    schedule: str | None,
    expires: str | None,
    different_from: tuple[str, ...],
    consent: bool,
    camera: str | None,
    microphone: str | None,
    as_json: bool,
) -> None:
    """Add a resident from files or, with none, guided at the door's camera and microphone.

    \b
    doorward enroll Ada --face ada/*.jpg --voice digits.m4a
    doorward enroll Ada --video hello.mov
    doorward enroll Ada --face ada/*.jpg --no-voice
    doorward enroll Ada
    """
    from doorward.access.schedule import parse_moment
    from doorward.store.home import Home

    home = Home()
    terms: dict[str, Any] = {
        "replace": replace,
        "add": add,
        "no_voice": no_voice,
        "schedule": schedule,
        "different_from": different_from,
    }
    if expires is not None:
        terms["expires"] = parse_moment(expires, home.settings().clock.zone)
    if faces or voices or videos:
        from doorward.enrolment import enrolling

        if camera or microphone:
            raise click.UsageError("--camera and --microphone are for guided enrolment, without files")
        agreed = "Confirmed by whoever enrolled the files" if consent else ""
        result = asdict(enrolling.enrol(home, name, faces, voices, videos, consent=agreed, **terms))
    else:
        from doorward.cli import terminal_guide

        result = terminal_guide.enrol(
            home, name, consent=consent, camera=camera, microphone=microphone, **terms
        )
    views = f"{result['faces']} view{'' if result['faces'] == 1 else 's'} of the face"
    done = f"{'Added to' if add else 'Enrolled'} {result['name']}: {views}, "
    done += "no voice." if no_voice else f"{result['speech_seconds']:.1f} s of speech."
    show(as_json, result, "\nNote: ".join([done, *result.get("notes", ())]))
