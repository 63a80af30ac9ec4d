"""What the running door keeps of a visit."""

from doorward.store.visits import VisitNote, Visits
from support.door import ANNA, BEN, actor, household, running


def test_the_door_learns_from_a_grant_and_pictures_a_refusal():
    home = household()
    home.change_settings("snapshots", enabled=True)
    home.change_settings("door", learn_unconfirmed=True)
    with home.store() as store:
        store.people.suspend("Ben")
    with running(home) as door:
        door.visit(actor(ANNA))
        door.stage.enter(actor(BEN))
        door.until("denied")
    with home.store() as store:
        granted, denied = (store.log.query(kind)[-1].id for kind in ("granted", "denied"))
        notes = Visits(home, store).notes([granted, denied])
    assert notes == {granted: VisitNote(learned="Anna"), denied: VisitNote(picture=True)}
