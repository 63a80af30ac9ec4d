"""How often a face is found: in portraits, upright and rolled, and in scenery kept out of training."""

import argparse
from pathlib import Path

import numpy as np

from doorward.models.bundle import Bundle
from doorward.vision.detect import FaceFinder
from doorward_training import imaging, manifest, photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=Path, nargs="+", required=True)
    parser.add_argument("--backgrounds", type=Path, nargs="+", required=True)
    parser.add_argument("--bundle", type=Path)
    args = parser.parse_args()
    finder = FaceFinder.of(Bundle.open(args.bundle))
    for source in args.faces:
        found = [
            [bool(finder.find(imaging.rotate(grey, degrees))) for degrees in (0, -45, 45)]
            for _, grey in photos.pictures(manifest.read([source]), source.name)
        ]
        print(
            f"{source.name}, {len(found)} pictures at 0°, -45°, 45°: {np.round(100 * np.mean(found, 0), 2)} %"
        )
    unseen = [sample for sample in manifest.read(args.backgrounds) if photos.is_test_scenery(sample)]
    false = [bool(finder.find(grey)) for _, grey in photos.pictures(unseen, "scenery")]
    print(f"scenery, {len(false)} pictures: {100 * np.mean(false):.2f} %")


if __name__ == "__main__":
    main()
