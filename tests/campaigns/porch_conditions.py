"""Admission under each porch condition, as the model card's table."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from doorward.identity.decision import decide
from doorward.identity.evidence import Evidence, LivenessEvidence
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.models.bundle import Bundle
from doorward.tools.evaluation import results
from doorward.tools.evaluation.embedding import TrialEmbedder
from doorward.tools.evaluation.trial_list import TrialList

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
BORROWED = ("door-borrowed-face", "door-borrowed-voice")


class Scorer:
    """Embeds each file once, however many lists name it."""

    def __init__(self, bundle):
        self.bundle, self._embedder, self._known = bundle, TrialEmbedder(bundle), defaultdict(dict)

    def embedded(self, trials):
        for trait in trials.traits:
            known = self._known[trait]
            known |= self._embedder.embed_all(trait, trials.samples(trait) - known.keys())
        return self._known

    def summary(self, trials):
        return results.score(self.bundle, trials, self.embedded(trials)).summary()

    def within_two(self, trials):
        """The share of visits that get in when each probe is followed by its resident's next."""
        found = self.embedded(trials)
        enrolled = results.enrolled_vectors(trials, found)
        names = list(dict.fromkeys(person for person, _ in enrolled))
        matcher = Matcher(
            self.bundle, [Template(n, enrolled[n, "face"], enrolled[n, "voice"]) for n in names]
        )
        replies = defaultdict(list)
        for probe in trials.probes:
            view, voice = (found[trait][probe.samples[trait]].found for trait in ("face", "voice"))
            replies[probe.person].append(([view] if view else [], voice))
        admitted = []
        for person, own in replies.items():
            for first, second in pairwise([*own, own[0]]) if person in names else ():
                one = Evidence(*first, True, LivenessEvidence(True), claim=person)
                two = Evidence(*second, True, LivenessEvidence(True), claim=person, previous=[one])
                admitted.append(any(decide(each, matcher).granted for each in (one, two)))
        return np.mean(admitted)


def row(scorer, lists):
    door = results.score(scorer.bundle, lists["door"], scorer.embedded(lists["door"]))
    own = door.genuine
    worst = np.min((door.accepted & own).sum(axis=0) / own.sum(axis=0))
    figures = door.summary()
    yield from (
        f"{figures['admitted_percent']:.0f}%",
        f"{worst:.0%}",
        f"{scorer.within_two(lists['door']):.0%}",
    )
    yield from (f"{figures['voice_eer_percent']:.1f}%", figures["unscored"], figures["wrongly_admitted"])
    for name in BORROWED:
        borrowed = scorer.summary(lists[name]) if name in lists else None
        yield f"{borrowed['wrongly_admitted'] / borrowed['probes']:.1%}" if borrowed else ""


@click.command()
@click.argument("conditions", nargs=-1)
@click.option("--root", required=True, type=FOLDER, help="The folder of corpora.")
@click.option("--lists", required=True, type=FOLDER, help="The folder of the plain trial lists.")
@click.option("--porch", required=True, type=FOLDER, help="Holds LIST/CONDITION.csv, and each one's media.")
@click.option("--bundle", type=FOLDER, help="[default: the shipped one]")
def main(conditions, root, lists, porch, bundle):
    """Print a row for the plain lists, and one for each of CONDITIONS, or for all that there are."""
    scorer, names = Scorer(Bundle.open(bundle)), ("door", *BORROWED)
    header = "Condition", "Admitted", "Worst-served resident", "Within two replies", "Voice EER", "Unusable"
    header += "Wrong person", "Borrowed face", "Borrowed voice"
    click.echo(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for condition in ("none", *(conditions or sorted(path.stem for path in porch.glob("door/*.csv")))):
        places = {name: (porch / name / f"{condition}.csv", porch / name) for name in names}
        if condition == "none":
            places = {name: (lists / f"{name}.csv", root) for name in names}
        trials = {name: TrialList.read(*place) for name, place in places.items() if place[0].exists()}
        click.echo(f"| {' | '.join(map(str, [condition, *row(scorer, trials)]))} |")


if __name__ == "__main__":
    main()
