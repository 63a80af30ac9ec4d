"""The papers' own figures, in percent, to set beside ours."""

# Tables 4 and 5: a row for each voice condition (noise-free, 0 dB, 5 dB), a column for each face condition.
ACCURACY_GRID = {
    "bnet-average": ((98.5, 97.6, 84.6), (99.0, 98.0, 83.6), (99.1, 97.8, 85.1)),
    "bnet-concatenation": ((99.4, 99.1, 91.5), (99.1, 99.1, 89.7), (99.2, 99.1, 90.6)),
}
# The first figure is hard to read in our copy: Table 7 has 0.21 for the same cell.
EER_GRID = {
    "bnet-average": ((0.19, 0.92, 5.65), (0.14, 0.91, 4.96), (0.13, 1.0, 5.80)),
    "bnet-concatenation": ((0.60, 0.79, 3.70), (0.74, 0.95, 4.21), (0.56, 0.70, 3.76)),
}

# Tables 6 and 7, by face condition and by voice condition. BNet's figures by face are its best at any noise.
ACCURACY_BY_FACE = {
    "bnet-average": (99.1, 98.0, 85.1),
    "bnet-concatenation": (99.4, 99.1, 91.5),
    "resnet": (100.0, 99.6, 93.6),
    "eigenfaces": (100.0, 98.76, 85.43),
}
ACCURACY_BY_VOICE = {
    "bnet-average": (98.5, 99.0, 99.1),
    "bnet-concatenation": (99.4, 99.1, 99.2),
    "sincnet": (100.0, 88.1, 96.43),
    "xvectors": (95.21, 83.1, 92.1),
}
EER_BY_FACE = {
    "bnet-average": (0.13, 0.93, 4.98),
    "bnet-concatenation": (0.56, 0.72, 3.72),
    "resnet": (0.55, 1.44, 3.59),
    "eigenfaces": (2.97, 12.83, 27.78),
}
EER_BY_VOICE = {
    "bnet-average": (0.21, 0.16, 0.13),
    "bnet-concatenation": (0.62, 0.76, 0.56),
    "sincnet": (1.82, 13.4, 5.56),
    "xvectors": (1.73, 4.93, 2.38),
}
OVERALL_EER = {
    "bnet-average": 3.28,
    "bnet-concatenation": 2.16,
    "resnet": 2.37,
    "eigenfaces": 17.84,
    "sincnet": 9.32,
    "xvectors": 3.52,
}

# The second paper's Tables 1 and 2.
CHANGED_FACES = {"combined": 88.52, "voice": 91.37, "fused": 93.74}
