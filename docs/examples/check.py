"""Say who is in a video, and whether the door would have let them in.

Usage: python check.py VIDEO DIGITS
"""

import sys

import doorward

with doorward.Gallery() as gallery:
    decision = gallery.check(video=sys.argv[1], digits=sys.argv[2])

print(f"{decision.identity or 'Someone unknown'}: {decision.reason}")
sys.exit(0 if decision.granted else 1)
