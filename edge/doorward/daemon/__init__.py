"""The running door."""

from doorward.daemon.core import Daemon
from doorward.daemon.status import Status

__all__ = ["Daemon", "Status"]
