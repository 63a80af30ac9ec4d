"""Takes PINs and cards from the keypad's thread to the visit, on the recognition thread."""

from dataclasses import dataclass, replace

from doorward.daemon.lock_loop import LockLoop
from doorward.daemon.panel_loop import PanelLoop
from doorward.daemon.recognition_loop import RecognitionLoop
from doorward.daemon.stored_credentials import StoredCredentials
from doorward.daemon.stored_policy import StoredPolicy
from doorward.door.credential_check import CredentialCheck, DoorPorts
from doorward.door.events import Event, Report
from doorward.door.ports import Announcer


@dataclass
class CredentialHandover:
    panel: PanelLoop
    recognition: RecognitionLoop
    lock_loop: LockLoop
    policy: StoredPolicy
    credentials: StoredCredentials
    announcer: Announcer
    report: Report
    _check: CredentialCheck | None = None

    def step(self) -> None:
        """An entry waits until the one before it is decided, so that no try can be called off unpaid."""
        controller = self.recognition.controller
        if self._check and controller.checking:
            self.panel.drop_entry(self._check.credential)
        elif entry := self.panel.take_entry():
            models = self.recognition.models
            ports = DoorPorts(
                models, self.policy, self.credentials, self.announcer, self._admit, self._report
            )
            self._check = CredentialCheck(*entry, ports)
            controller.take_over(self._check)
        else:
            self._check = None

    def _admit(self, name: str, deadline: float) -> bool:
        return self.lock_loop.release("grant", deadline, name)

    def _report(self, event: Event) -> None:
        sighting = event.sighting and replace(event.sighting, bundle_id=self.policy.bundle.id)
        self.report(replace(event, sighting=sighting))
