"""A matcher for the stored gallery, in which one resident's damaged data lets nobody in more easily."""

from doorward.identity.gallery import Template
from doorward.identity.learning import adapted
from doorward.identity.matcher import Matcher
from doorward.identity.sampling import Embedder
from doorward.models.bundle import Bundle
from doorward.settings import DoorSettings
from doorward.store.gallery import Gallery


def stand_ins(bundle: Bundle, gallery: Gallery) -> list[Template]:
    """Templates made afresh for damaged residents, who would otherwise be taken for their look-alikes."""
    embedder = Embedder(bundle)
    made = [Template(one.name, *embedder.reembed(*one.samples)) for one in gallery.damaged if one.samples]
    return [template for template in made if len(template.faces)]


def matcher_for(bundle: Bundle, gallery: Gallery, door: DoorSettings) -> Matcher:
    """The door's matcher: the enrolments, with what was learned from visits unless learning is off."""
    if door.learn:
        templates = [adapted(one, gallery.lessons.get(one.name, [])) for one in gallery.templates]
        gallery = Gallery(templates, gallery.damaged)
    return enrolment_matcher(bundle, gallery, door)


def enrolment_matcher(bundle: Bundle, gallery: Gallery, door: DoorSettings) -> Matcher:
    """Damaged residents are recognised, to be refused, and the threshold stays that of the whole gallery."""
    templates = gallery.templates + stand_ins(bundle, gallery)
    share = max(len(templates), 1) / max(len(gallery.templates) + len(gallery.damaged), 1)
    return Matcher(bundle, templates, door.false_accept_rate, door.gallery_false_accept_rate * share)
