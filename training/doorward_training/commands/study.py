"""`doorward study`: the papers' systems, trained and measured on any faces and voices."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward.models.bundle import Bundle
from doorward_training.papers import report
from doorward_training.papers.protocol import QUICK, SPLITS, Plan
from doorward_training.papers.study import SECOND_PAPER, Sources, Study
from doorward_training.papers.systems import SYSTEMS

NAMES = (*SYSTEMS, SECOND_PAPER)


def _sources(name: str, text: str, required: bool = False) -> Any:
    kind = click.Path(exists=True, path_type=Path)
    return click.option(name, type=kind, multiple=True, required=required, help=text)


def _count(name: str, least: int, text: str) -> Any:
    default = getattr(Plan, name)
    return click.option(f"--{name}", type=click.IntRange(least), help=f"{text}  [default: {default}]")


@click.command(cls=SeveralAfterOneFlag)
@_sources("--faces", "An index.csv, or a folder with a folder for each person.", required=True)
@_sources("--voices", "Likewise. Any voice is paired with any face.", required=True)
@_sources("--noise", "Background sounds. Without them, the noise is white.")
@_sources("--commands", "Spoken words, a folder for each, for the second paper's command matching.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The study's folder.")
@click.option("--system", "names", type=click.Choice(NAMES), multiple=True, help="Run only these.")
@click.option("--split", "only", type=click.Choice(SPLITS), help="Train under only this split of the faces.")
@click.option("--bundle", type=click.Path(path_type=Path), help="In place of the shipped one.")
@click.option("--quick", is_flag=True, help="Six people and tiny networks: it only shows that all runs.")
@_count("users", 2, "People whom the systems learn.")
@_count("impostors", 1, "People whom they never meet.")
@_count("trials", 1, "By users in each cell, and as many by impostors.")
@_count("epochs", 1, "Of each network's training.")
@_count("batches", 1, "In an epoch.")
@_count("seed", 0, "Of the people, the splits and the trials.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="End each training after this long.")
@click.option("--latency", is_flag=True, help="Also time a probe through each system. Keep the machine idle.")
@json_option
def command(
    faces: tuple[Path, ...],
    voices: tuple[Path, ...],
    noise: tuple[Path, ...],
    commands: tuple[Path, ...],
    out: Path,
    names: tuple[str, ...],
    only: str | None,
    bundle: Path | None,
    quick: bool,
    minutes: float | None,
    latency: bool,
    as_json: bool,
    **counts: Any,
) -> None:
    """Reproduce the papers' systems and tables, and write OUT/report.md with its plots.

    Run it again to resume: finished systems are kept, and a training goes on where it was saved.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    plan = replace(QUICK if quick else Plan(), **{name: n for name, n in counts.items() if n is not None})
    chosen = [name for name in names or SYSTEMS if name in SYSTEMS]
    try:
        study = Study.start(out, Sources(faces, voices, noise), plan, Bundle.open(bundle))
        if only and only not in study.splits:
            raise InputError("a split by lighting needs several `session` values for each user's face")
        matched = study.match_commands(commands) if commands else None
        if SECOND_PAPER in names or not names:
            study.run_second_paper()
        for split in study.splits:
            for name in chosen if only in (None, split) else ():
                study.run(name, split, minutes)
        latencies = {name: study.latency_ms(name) for name in chosen if latency}
        summary = report.write(study, matched, latencies)
    except OSError as error:
        raise InputError(f"can't write the study to {out}: {error.strerror}") from error
    show(as_json, summary, f"{report.markdown(summary)}\nWritten to {out / 'report.md'}")
