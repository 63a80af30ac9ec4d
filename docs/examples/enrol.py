"""Enrol everyone in a folder that has a subfolder of photos and recordings for each person.

Usage: python enrol.py FOLDER
"""

import sys
from pathlib import Path

import doorward

with doorward.Gallery() as gallery:
    for folder in sorted(Path(sys.argv[1]).iterdir()):
        if not folder.is_dir():
            continue
        try:
            enrolled = gallery.enrol(folder.name, faces=folder, voices=folder)
            print(f"{enrolled.name}: enrolled with {enrolled.speech_seconds} s of speech")
        except doorward.InputError as error:
            print(f"{folder.name}: {error}")
