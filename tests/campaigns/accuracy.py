"""Measures the figures of docs/model-card.md, and prints them as its tables."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from accuracy_crossed import Estimate, Side, per_attempt, per_comparison

from doorward.identity import metrics
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import Floats, Grey
from doorward.media.sound import read_sound
from doorward.models.bundle import Bundle
from doorward.tools.evaluation import results
from doorward.tools.evaluation.embedding import EmbeddedSample, TrialEmbedder
from doorward.tools.evaluation.plots import save_curves
from doorward.tools.evaluation.trial_list import Sample, TrialList
from doorward_training import imaging, manifest
from doorward_training.sound.mixing import add_noise

LISTS = ("face-indoor", "face-wild", "voice", "door", "door-borrowed-face", "door-borrowed-voice")
CONDITIONS = {
    "noise at 5 dB": ("voice", 5),
    "noise at 0 dB": ("voice", 0),
    "changed lighting": ("face", None),
    "rolled by ±45°": ("face", 45),
}
Table = Iterator[Sequence[object]]


class Spoilt(TrialEmbedder):
    """Adds noise at so many dB, rolls by so many degrees either way, or with None changes the lighting."""

    def __init__(self, bundle: Bundle, noises: list[Floats], amount: float | None) -> None:
        super().__init__(bundle)
        self._noises, self._amount, self._random = noises, amount, np.random.default_rng(0)

    def face(self, grey: Grey, label: str) -> EmbeddedSample:
        if self._amount is None:
            return super().face(imaging.relight(grey, self._random), label)
        return super().face(imaging.rotate(grey, self._random.choice([-1, 1]) * self._amount), label)

    def voice(self, sound: Floats, label: str) -> EmbeddedSample:
        noise = self._noises[self._random.integers(len(self._noises))]
        return super().voice(add_noise(sound, noise, self._amount or 0), label)


class Study:
    def __init__(self, bundle: Bundle, root: Path, lists: Path) -> None:
        self.bundle, self.root = bundle, root
        self.trials = cache(lambda name: TrialList.read(lists / f"{name}.csv", root))
        self._embedder = TrialEmbedder(bundle)
        self._known: dict[tuple[str, str | None], dict[Sample, EmbeddedSample]] = defaultdict(dict)

    def embedded(
        self, trait: str, samples: set[Sample], condition: str | None = None
    ) -> dict[Sample, EmbeddedSample]:
        known, embedder = self._known[trait, condition], self._embedder
        if condition:
            clips = [read_sound(s.path) for s in manifest.read([self.root / "esc10"]) if s.session == "5"]
            embedder = Spoilt(self.bundle, clips, CONDITIONS[condition][1])
        known |= embedder.embed_all(trait, samples - known.keys())
        return {sample: known[sample] for sample in samples}

    def score(self, trials: TrialList, condition: str | None = None) -> results.Results:
        """A condition spoils the probes only."""
        embedded = {trait: self.embedded(trait, trials.samples(trait)) for trait in trials.traits}
        if condition and (trait := CONDITIONS[condition][0]) in trials.traits:
            embedded[trait] |= self.embedded(
                trait, {probe.samples[trait] for probe in trials.probes}, condition
            )
        return results.score(self.bundle, trials, embedded)

    def side(self, trials: TrialList) -> Side:
        (trait,) = trials.traits
        found = self.embedded(trait, trials.samples(trait))
        seconds = np.array([found[probe.samples[trait]].seconds for probe in trials.probes])
        return Side.of(self.score(trials), seconds, TraitScorer(self.bundle, trait).floor)

    def groups(self, name: str, group_of: Callable[[Path], str]) -> dict[str, Side]:
        """A list's people by the group of their first enrolment file."""
        trials = self.trials(name)
        firsts: dict[str, str] = {}
        for entry in trials.enrolments:
            firsts.setdefault(entry.person, group_of(entry.samples[trials.traits[0]].path))
        labels, whole = np.array(list(firsts.values())), self.side(trials)
        return {label: whole.only(labels == label) for label in sorted(set(firsts.values()))}

    def by_sex(self) -> tuple[dict[str, Side], dict[str, Side]]:
        lines = (self.root / "librispeech-test" / "SPEAKERS.TXT").read_text().splitlines()
        sexes = {cells[0].strip(): cells[1].strip() for line in lines if len(cells := line.split("|")) > 1}
        words = {"f": "women", "m": "men"}
        faces = self.groups("face-indoor", lambda path: words[path.stem[-2]])
        return faces, self.groups("voice", lambda path: words[sexes[path.name.split("-")[0]].lower()])


def lists(study: Study) -> Table:
    yield (
        "List",
        "Probes",
        "Unusable",
        "EER",
        "False rejects at 1 in 1,000",
        "Residents admitted",
        "Wrongly admitted",
    )
    for name in LISTS:
        found = study.score(study.trials(name)).summary()
        shares = (_shown(found, f"{key}_percent", "%") for key in ("eer", "frr_at_far_1e-3", "admitted"))
        yield name, found["probes"], found["unscored"], *shares, _shown(found, "wrongly_admitted")


def floors(study: Study) -> Table:
    yield "Trials", "People", "EER", "Impostors over the floor", "Genuine under it"
    sides = {name: study.side(study.trials(name)) for name in LISTS[:3]}
    wild = study.trials("face-wild")
    one_photo = {entry.person: entry for entry in wild.enrolments}
    sides["face-wild, enrolled from one photo"] = study.side(
        replace(wild, enrolments=list(one_photo.values()))
    )
    faces, voices = study.by_sex()
    glasses = study.groups("face-indoor", lambda path: "glasses" if path.stem[-1] == "g" else "no glasses")
    sides |= {f"face-indoor, {label}": side for label, side in (faces | glasses).items()}
    sides |= {f"voice, {label}": side for label, side in voices.items()}
    sides["four fsdd digits, 8 kHz"] = _digit_strings(study)
    for name, side in sides.items():
        same = side.owners[:, None] == np.arange(side.people)
        eer = metrics.eer(side.ratios[same], side.ratios[~same])
        yield name, side.people, f"{eer:.2%}", _percent(side.floor_rate()), f"{side.under_floor():.1%}"


def _digit_strings(study: Study) -> Side:
    """Each speaker enrols with five strings of four random digits, and replies with forty."""
    random, embedder, takes = np.random.default_rng(0), TrialEmbedder(study.bundle), defaultdict(list)
    for sample in manifest.read([study.root / "fsdd"]):
        takes[sample.person].append(sample.path)
    heard = []
    for paths in takes.values():
        strings = random.permutation(len(paths))[:180].reshape(45, 4)
        sounds = ([np.pad(read_sound(paths[n]), 1200) for n in string] for string in strings)
        heard.append(
            [h for sound in sounds if (h := embedder.voice(np.concatenate(sound), "")).vector is not None]
        )
    voice = TraitScorer(study.bundle, "voice", [np.array([h.vector for h in person[:5]]) for person in heard])
    owners, probes = zip(*((n, h) for n, person in enumerate(heard) for h in person[5:]), strict=True)
    ratios, seconds = [voice.ratios(h.vector, h.seconds) for h in probes], [h.seconds for h in probes]
    return Side(np.array(ratios), np.array(owners), np.array([*map(voice.floor, seconds)]), np.array(seconds))


def promise(study: Study) -> Table:
    faces, voices = study.by_sex()
    voice = study.side(study.trials("voice"))
    pairs = [(study.side(study.trials(name)), voice) for name in ("face-wild", "face-indoor")]
    pairs += [(faces[sex], voices[sex]) for sex in ("women", "men")]
    yield (
        "Residents",
        "Promised",
        "face-wild",
        "face-indoor",
        "face-indoor, all women",
        "face-indoor, all men",
    )
    someone = Template("", *(np.ones(study.bundle.spec(kind).output[-1]) for kind in ("face", "voice")))
    for size in (1, 10, voice.people - 1, 100, 1000):
        matcher, cells = Matcher(study.bundle, [someone] * size), []
        for face_side, voice_side in pairs:
            if size < voice_side.people:
                cells.append(_per_million(per_attempt(face_side, voice_side, matcher, 20_000 // size)))
            else:
                rates = per_comparison(face_side, voice_side, matcher.threshold)
                cells.append(_per_million([size * rate for rate in rates]) + " †")
        yield f"{size:,}", f"{1e6 * matcher.rate * size:,.0f}", *cells


def conditions(study: Study) -> Table:
    yield (
        "Probes",
        "face-wild or voice, EER",
        "Unusable",
        "door, EER",
        "Admitted",
        "Wrongly",
        "Borrowed face",
        "Borrowed voice",
    )
    for condition, (trait, _) in CONDITIONS.items():
        names = ("voice" if trait == "voice" else "face-wild", *LISTS[3:])
        alone, door, *borrowed = (study.score(study.trials(name), condition).summary() for name in names)
        shares = alone["eer_percent"], 100 * alone["unscored"] / alone["probes"], door["eer_percent"]
        wrong = (found["wrongly_admitted"] for found in (door, *borrowed))
        yield condition, *(f"{share:.2f}%" for share in shares), f"{door['admitted_percent']:.1f}%", *wrong


def lfw(study: Study) -> Table:
    """Each tenth of the pairs is judged by the best threshold of the rest. No face is a mistake."""
    with (study.root / "lfw" / "pairs.csv").open(newline="") as file:
        rows = [[cell for cell in row if cell] for row in csv.reader(file)][1:]
    same = np.array([len(row) == 3 for row in rows])
    named = [(row[:2], [row[0], row[2]]) if len(row) == 3 else (row[:2], row[2:]) for row in rows]
    pairs = [
        [Sample(study.root / "lfw" / name / f"{name}_{int(n):04}.jpg") for name, n in pair] for pair in named
    ]
    found, face = (
        study.embedded("face", {s for pair in pairs for s in pair}),
        TraitScorer(study.bundle, "face"),
    )
    vectors = [(found[a].vector, found[b].vector) for a, b in pairs]
    scores = np.array([np.nan if a is None or b is None else face.between(a, b) for a, b in vectors])
    right = np.where(same, scores > scores[:, None], scores <= scores[:, None])
    folds = np.arange(len(rows)) * 10 // len(rows)
    shares = [right[right[:, folds != n].mean(axis=1).argmax(), folds == n].mean() for n in range(10)]
    yield "Pairs", "With no face found", "Accuracy, ten folds"
    yield f"{len(rows):,}", int(np.isnan(scores).sum()), f"{np.mean(shares):.2%} ± {np.std(shares):.2%}"


def relatives(study: Study) -> Table:
    """Photos that show both people are left out, since they share the light and the camera."""
    share = study.bundle.spec("face").training["validation_share"]
    samples = [
        s for s in manifest.read([study.root / "fiw"]) if manifest.is_held_out(s.person.split("/")[0], share)
    ]
    found = study.embedded("face", {Sample(sample.path) for sample in samples})
    people: dict[str, dict[str, Floats]] = defaultdict(dict)
    for sample in samples:
        if (vector := found[Sample(sample.path)].vector) is not None:
            people[sample.person][sample.path.stem.split("_")[0]] = vector
    enrolled = {name: list(photos)[:5] for name, photos in people.items() if len(photos) >= 3}
    face = TraitScorer(
        study.bundle, "face", [np.array([people[n][p] for p in photos]) for n, photos in enrolled.items()]
    )
    passed: dict[bool, list[tuple[str, bool]]] = defaultdict(list)
    for name, photos in people.items():
        family = name.split("/")[0]
        for photo, vector in photos.items():
            for other, ratio in zip(enrolled, face.ratios(vector), strict=True):
                if other != name and photo not in enrolled[other]:
                    passed[other.split("/")[0] == family].append((family, ratio > face.floor()))
    yield "Impostor", "Families", "Trials", "Over the face floor"
    for related, label in ((False, "of another family"), (True, "of the same family")):
        families, over = zip(*passed[related], strict=True)
        rates = metrics.bootstrap(families, partial(np.average, over, None))
        yield label, len(set(families)), f"{len(over):,}", _percent((np.mean(over), *metrics.interval(rates)))


def _shown(figures: dict[str, Any], key: str, unit: str = "") -> str:
    return f"{figures[key]}{unit}" if key in figures else ""


def _percent(estimate: Estimate) -> str:
    return "{:.2f}% ({:.2f}–{:.2f})".format(*(100 * rate for rate in estimate))


def _per_million(estimate: Sequence[float]) -> str:
    return "{:,.0f} ({:,.0f}–{:,.0f})".format(*(1e6 * rate for rate in estimate))


TABLES = {table.__name__: table for table in (lists, floors, promise, conditions, lfw, relatives)}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
@click.option("--root", required=True, type=FOLDER, help="The folder of corpora.")
@click.option("--lists", "folder", required=True, type=FOLDER, help="The folder of trial lists.")
@click.option("--bundle", type=FOLDER, help="[default: the shipped one]")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="DET and ROC plots of the lists."
)
def main(tables: tuple[str, ...], root: Path, folder: Path, bundle: Path | None, plot: Path | None) -> None:
    """Print TABLES, or all of them, in Markdown."""
    study = Study(Bundle.open(bundle), root, folder)
    click.echo(f"Bundle {study.bundle.id}")
    for name in tables or TABLES:
        header, *rows = TABLES[name](study)
        click.echo(f"\n{name}\n")
        for row in (header, ["---"] * len(header), *rows):
            click.echo(f"| {' | '.join(map(str, row))} |")
    if plot:
        save_curves(
            {name: [*study.score(study.trials(name)).curves().values()][-1] for name in LISTS[:4]}, plot
        )


if __name__ == "__main__":
    main()
