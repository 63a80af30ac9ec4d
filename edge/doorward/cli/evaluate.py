"""`doorward evaluate`."""

from pathlib import Path

import click

from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward.media.tables import write_table
from doorward.models.bundle import Bundle
from doorward.tools.evaluation import embedding, results
from doorward.tools.evaluation.trial_list import TrialList

LABELS = {
    "people": "Enrolled people",
    "probes": "Probes",
    "unscored": "Unusable probes, counted as rejected",
    "genuine_trials": "Genuine trials",
    "impostor_trials": "Impostor trials",
    "rank1_percent": "Right person first, %",
    "eer_percent": "Equal error rate, %",
    "frr_at_far_1e-3_percent": "False rejects at 1 false accept in 1,000, %",
    "face_eer_percent": "Equal error rate of the face alone, %",
    "voice_eer_percent": "Equal error rate of the voice alone, %",
    "admitted_percent": "Residents' attempts admitted, %",
    "wrongly_admitted": "Attempts admitted as the wrong person",
    "plot": "Plot",
}
SHOWN_PROBLEMS = 5
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("trials", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--root", type=FOLDER, help="Where the list's paths start.  [default: the list's folder]")
@click.option("--scores", type=OUTPUT, help="Write every score to this CSV file.")
@click.option("--plot", type=OUTPUT, help="DET and ROC plots, PNG, SVG or PDF.  [default: SCORES.det.png]")
@click.option("--bundle", "folder", type=FOLDER, help="The bundle to measure.  [default: the shipped one]")
@json_option
def command(
    trials: Path,
    root: Path | None,
    scores: Path | None,
    plot: Path | None,
    folder: Path | None,
    as_json: bool,
) -> None:
    """Measure error rates on TRIALS, a CSV file with the columns role,person,face,voice.

    Rows with the role `enroll` make a gallery in memory, and each `probe` row is one attempt on it.
    The door's own residents and settings play no part.
    """
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"can't write the plot {plot}: its name must end in .png, .svg or .pdf")
    listed = TrialList.read(trials, root or trials.parent)
    inputs = [trials, *(sample.path for trait in listed.traits for sample in listed.samples(trait))]
    for output in filter(None, (scores, plot)):
        if not output.parent.is_dir():
            raise InputError(f"can't write {output}: there is no folder {output.parent}")
        if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
            raise InputError(f"{output} is the trial list or one of its files. Write to another name")

    bundle = Bundle.open(folder)
    found = results.score(bundle, listed, embedding.TrialEmbedder(bundle).embed(listed))
    figures = found.summary()
    if scores:
        try:
            with scores.open("w", newline="", encoding="utf-8") as file:
                write_table(file, results.COLUMNS, found.rows())
        except OSError as error:
            raise InputError(f"can't write {scores}: {error.strerror}") from error
    target = plot or (scores and scores.with_suffix(".det.png"))
    if target and (curves := found.curves()):
        from doorward.tools.evaluation.plots import save_curves

        save_curves(curves, target)
        figures["plot"] = str(target)
    elif plot:
        click.echo("No plot: a curve needs both genuine and impostor trials.", err=True)

    for problem in found.problems[:SHOWN_PROBLEMS]:
        click.echo(f"Not used: {problem}", err=True)
    if len(found.problems) > SHOWN_PROBLEMS:
        click.echo(f"Not used: {len(found.problems) - SHOWN_PROBLEMS} more; --json lists them", err=True)
    text = "\n".join(f"{LABELS[name]:<45}{value}" for name, value in figures.items())
    show(as_json, {**figures, "bundle": bundle.id, "problems": found.problems}, text)
