"""Every error that doorward raises on purpose."""


class DoorwardError(Exception):
    """The root exception. Its message names the cause, for a person to read."""


class InputError(DoorwardError):
    """A file, name or setting can't be used."""


class BundleError(DoorwardError):
    """A model bundle is missing, damaged or of an unknown format."""


class StoreError(DoorwardError):
    """The store can't be opened or written. Its files are left as they were."""


class DeviceError(DoorwardError):
    """A camera, microphone, speaker or pin failed."""


class CheckFailed(DoorwardError):
    """The input was readable, and a check refused it. Commands exit with 1 for this, 2 for the rest."""


# These refusals of an enrolment state only their cause. The command and the console each add a way out.


class NameTaken(InputError):
    """A resident already has this name."""


class LookAlike(InputError):
    """The samples resemble another resident, and the owner has not said that these are different people."""


class UnlikeEnrolled(InputError):
    """The samples to be added do not match those that the resident already has."""
