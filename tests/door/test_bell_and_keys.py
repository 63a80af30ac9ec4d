from doorward.door.bell import Bell
from doorward.door.keypad import KeyBuffer, KeyPressed


def entries(keys, seconds_apart=1.0):
    buffer = KeyBuffer()
    pressed = (buffer.press(KeyPressed(key, at * seconds_apart)) for at, key in enumerate(keys))
    return [entry for entry in pressed if entry]


def test_enter_ends_an_entry_and_star_or_a_pause_clears_it():
    assert entries("#99*471902##12#") == ["471902", "12"]
    assert entries("471902#", seconds_apart=10.5) == []
    assert len(entries("1" * 500 + "#")[0]) == 11


def rings(in_view, wait_seconds=10, pressed=(), opened=()):
    """The seconds at which the bell rings, over two minutes."""
    rang = []
    bell = Bell(wait_seconds, lambda _: rang.append(now))
    for now in range(120):
        if now in pressed:
            bell.press(now)
        if now in opened:
            bell.attend(now)
        bell.watch(now, now in in_view)
    return rang


def test_one_wait_is_one_ring_even_if_the_stranger_turns_away():
    assert rings({*range(0, 20), *range(30, 50), *range(80, 100)}) == [10, 90]


def test_passers_by_ring_nothing():
    assert rings({second for second in range(120) if second % 8 < 2}) == []
    assert rings(range(120), wait_seconds=0) == []


def test_a_stranger_who_has_rung_or_been_let_in_does_not_ring_by_waiting():
    assert rings(range(2, 60), pressed={1}) == [1]
    assert rings(range(60), opened={8}) == []


def test_the_button_rings_at_most_every_ten_seconds():
    assert rings((), pressed=range(25)) == [0, 10, 20]
