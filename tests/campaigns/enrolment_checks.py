"""Measure enrolment's checks of the face on people whom the models have not seen.

    python tests/campaigns/enrolment_checks.py FOLDER

FOLDER has a folder of photos for each person. The limits in `doorward.enrolment.enrolling` were chosen
with this on
validation people. Run it again after a change of models.
"""

import json
from collections import defaultdict
from functools import partial
from itertools import combinations
from pathlib import Path

import click
import cv2
import numpy as np

from doorward.enrolment import one_person, sharpness
from doorward.errors import InputError
from doorward.identity.gallery import Template
from doorward.identity.sampling import Embedder
from doorward.identity.trait import TraitScorer
from doorward.models.bundle import Bundle
from doorward.vision.detect import central

MARGIN = 24
"""Added around each photo, since face databases are often cropped too tightly for the detector."""
BLUR = 0.07
"""The standard deviation of a heavy blur, in eye distances."""
HOUSEHOLD = 5


def refused(check, *arguments):
    try:
        check(*arguments)
    except InputError:
        return True
    return False


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    bundle = Bundle.open()
    embedder, trait = Embedder(bundle), TraitScorer(bundle, "face")
    looks, outcomes = defaultdict(list), defaultdict(list)
    for path in sorted(folder.glob("*/*.*")):
        grey = cv2.copyMakeBorder(cv2.imread(str(path), 0), *[MARGIN] * 4, cv2.BORDER_REPLICATE)
        if not (faces := embedder.finder.find(grey)):
            continue
        face = central(faces, grey.shape)
        if (look := embedder.look(path.name, grey, face)).advice is None:
            looks[path.parent.name].append(look)
            blurred = cv2.GaussianBlur(grey, (0, 0), BLUR * face.eye_distance)
            outcomes["a sharp photo is left out"].append(not sharpness.is_sharp(look.portrait))
            outcomes["a blurred photo is accepted"].append(sharpness.advice(blurred, face) is None)
    people = [own for own in looks.values() if len(own) > 1]
    voices = np.ones((1, bundle.spec("voice").output[-1]), np.float32)

    def known(look, *residents):
        others = [Template(str(number), each.vector[None], voices) for number, each in enumerate(residents)]
        new = Template("new", look.vector[None], voices[:0])
        return refused(one_person.refuse_second_name, bundle, new, others, 0)

    mixed = partial(refused, one_person.agreeing, trait)
    for number, own in enumerate(people):
        household = [people[number - step][0] for step in range(1, min(HOUSEHOLD + 1, len(people)))]
        outcomes["a newcomer is taken for one of five residents"] += [known(look, *household) for look in own]
        outcomes["a second name is accepted"] += [not known(look, own[0]) for look in own[1:]]
        outcomes["two photos of one person are refused"] += [mixed([own[0], look]) for look in own[1:]]
        if len(own) >= 5:
            outcomes["five photos of one person are refused"].append(mixed(own[:5]))
    outcomes["two people enrol as one"] = [not mixed([a[0], b[-1]]) for a, b in combinations(people, 2)]
    counts = {what: f"{sum(happened)} of {len(happened)}" for what, happened in outcomes.items()}
    click.echo(json.dumps({"people": len(people)} | counts, indent=2))


if __name__ == "__main__":
    main()
