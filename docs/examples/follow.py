"""Print who comes to the running door, until it stops.

Usage: python follow.py
"""

import doorward
from doorward import EventKind

with doorward.subscribe() as events:
    print("Following the door", flush=True)
    for event in events:
        if event.kind is EventKind.GRANTED:
            print(f"{event.person or 'A guest'} was let in", flush=True)
        elif event.kind in (EventKind.DENIED, EventKind.STRANGER):
            print(f"{event.person or 'Someone'} was not let in: {event.reason}", flush=True)
