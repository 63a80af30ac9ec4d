"""Run the door's visits on a video or a live stream, which this program decodes itself.

Usage: python visit.py FILE_OR_URL

Read the prompt from the terminal, and answer it. A recording can't know the digits, and is refused.
"""

import sys

import av

import doorward

mono = av.AudioResampler("flt", "mono", 16_000, frame_size=320)

with doorward.Gallery() as gallery, av.open(sys.argv[1]) as media:
    visits = gallery.visits()
    for frame in media.decode(video=0, audio=0):
        if isinstance(frame, av.VideoFrame):
            events = visits.see(frame.to_ndarray(format="gray"), frame.time)
        else:
            blocks = mono.resample(frame)
            events = [event for block in blocks for event in visits.hear(block.to_ndarray()[0], block.time)]
        for event in events:
            print(f"{event.kind}: {event.reason}", flush=True)
