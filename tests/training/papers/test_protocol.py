import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from doorward_training.papers.protocol import (
    TEST,
    TRAIN,
    VALIDATION,
    Plan,
    Recordings,
    Split,
    Trials,
    by_recording,
    by_session,
)


def split_of(people, users, seed=0):
    return Split(*(Recordings(people, by_recording(people, seed + n), users) for n in range(2)))


def test_twenty_recordings_split_65_5_30():
    assert np.bincount(by_recording(np.zeros(20, int), 0)).tolist() == [13, 1, 6]


@given(st.lists(st.integers(3, 30), min_size=4, max_size=8), st.integers(0, 99))
def test_nothing_that_is_tested_is_learned_from(counts, seed):
    people = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    plan = Plan(users=len(counts) - 2, impostors=2, trials=30, seed=seed)
    split, rng = split_of(people, plan.users, seed), np.random.default_rng(seed)
    users, trials = rng.integers(plan.users, size=100), Trials.draw(split, plan)
    learned = [*split.augmented(users, TRAIN, rng), *split.augmented(users, VALIDATION, rng)]
    for trait in range(2):
        known = {probe[trait].recording for probe in [*learned, *split.templates(seed)]}
        tested = [probe[trait].recording for probe in trials.probes]
        assert not known & set(tested)
        assert people[list(known)].max() < plan.users
        assert people[tested].tolist() == trials.people.tolist() * 9
    assert (trials.claims == trials.people).tolist() == [True] * 30 + [False] * 30


def test_each_cell_has_a_thousand_trials_by_users_and_a_thousand_by_impostors():
    trials = Trials.draw(split_of(np.repeat(np.arange(51), 15), 45), Plan())
    conditions = np.reshape([(p.face.condition, p.voice.condition) for p in trials.probes], (3, 3, 2000, 2))
    assert (conditions == np.indices((3, 3)).transpose(1, 2, 0)[:, :, None]).all()
    assert set(trials.people[:1000]) == set(range(45))
    assert set(trials.people[1000:]) == set(range(45, 51))


def test_the_split_by_lighting_tests_on_a_session_that_was_not_learned():
    people, sessions = np.repeat([0, 1], 15), np.array(list("qrs") * 10)
    parts = by_session(people, sessions, 2, 0)
    for own in (people == 0, people == 1):
        assert np.bincount(parts[own]).tolist() == [9, 1, 5]
        assert not set(sessions[own & (parts == TEST)]) & set(sessions[own & (parts != TEST)])
    assert by_session(people, np.full(30, ""), 2, 0) is None
