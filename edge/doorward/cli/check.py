"""`doorward check`."""

import sys
from dataclasses import asdict

import click

from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show

ANSWERS = {True: "yes", False: "no", None: "not shown by this input"}


@click.command("check", cls=SeveralAfterOneFlag)
@click.option("--face", "faces", multiple=True, metavar="FILE...", help="Photos of one person, or a folder.")
@click.option("--voice", metavar="FILE", help="A recording of them. With --video, in place of its sound.")
@click.option("--video", metavar="FILE", help="A video of them speaking. Only this can show a live face.")
@click.option("--digits", metavar="4719", help="The digits that they should be saying.")
@json_option
def command(
    faces: tuple[str, ...], voice: str | None, video: str | None, digits: str | None, as_json: bool
) -> None:
    """Make one decision from files, as the door would. Never moves the lock.

    It is granted (exit code 0) only if identity, digits and liveness all pass, which takes a video and
    --digits. Photos and a recording tell you who it is, and exit with 1.
    """
    from doorward.api import Gallery

    with Gallery() as gallery:
        decision = gallery.check(faces, voice, video=video, digits=digits)
    lines = [
        f"{'Granted' if decision.granted else 'Not granted'}: {decision.reason}",
        f"identity  {decision.identity or 'unknown'}",
        f"digits    {ANSWERS[decision.digits]}",
        f"live      {ANSWERS[decision.live]}",
    ]
    details = decision.details
    if "liveness" in details:
        lines[-1] += f": {details['liveness']}"
    for trait in ("face", "voice", "fused"):
        if {score := f"{trait}_score", threshold := f"{trait}_threshold"} <= details.keys():
            lines.append(f"{trait:9} {details[score]:.1f}, needs more than {details[threshold]:.1f}")
    show(as_json, asdict(decision), "\n".join(lines))
    sys.exit(0 if decision.granted else 1)
