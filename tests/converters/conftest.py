from itertools import count, islice

import cv2
import pytest

from doorward_training.manifest import is_held_out
from support.made_up import photo


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    for unseen in (False, True):
        for person in islice((n for n in count() if is_held_out(str(n), 0.4) == unseen), 24):
            (folder / str(person)).mkdir()
            for take in range(3):
                cv2.imwrite(str(folder / str(person) / f"{take}.png"), photo(person, take))
    return folder
