"""How often a detection's nearest embedding one second later is of the same object.

python -m tests.prepare.rank_one DATA DATASET DET
"""

import sys
from pathlib import Path

import numpy as np

from ablation.data.load import load_dataset
from ablation.scoring.scorer import find_matches
from tracker.boxes import Boxes


def rank_one(sequence, rules):
    """The share of right answers, the share that guessing gets, and the number of queries.

    Only detections that match the truth take part, and only objects found at both times ask.
    """
    video, truth = sequence.video, sequence.truth
    found = video.detections
    apart = Boxes(found.offsets, found.xywh, np.arange(len(found)), found.scores, found.classes)
    matches = find_matches(truth, apart, rules)
    ids, frames = truth.ids[matches.truth_rows], found.frames[matches.track_rows]
    vectors, answers = video.embeddings[matches.track_rows], []
    for own, frame, vector in zip(ids, frames, vectors, strict=True):
        later = frames == frame + round(video.frame_rate)
        if own in ids[later]:
            answers.append((ids[later][(vectors[later] @ vector).argmax()] == own, 1 / later.sum()))
    return (*np.mean(answers, axis=0), len(answers))


if __name__ == "__main__":
    dataset = load_dataset(Path(sys.argv[1]), sys.argv[2], det=sys.argv[3])
    for each in dataset.sequences:
        print(
            each.name,
            "rank-1 {:.1%}, chance {:.1%}, {} queries".format(*rank_one(each, dataset.rules)),
        )
