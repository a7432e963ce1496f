"""A trial: one configuration, to be tracked and scored on one dataset."""

from dataclasses import dataclass

from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.rules import ALL, View
from ablation.trials.outside import online_tracks
from tracker.boxes import Boxes
from tracker.config import Config
from tracker.postprocess import postprocess


@dataclass(frozen=True, eq=False, slots=True)
class Trial:
    config: Config
    dataset: Dataset
    jitter: int = 0  # The seed of a quarter-pixel nudge of the detections; 0 leaves them.
    full: bool = False  # CLEAR and Identity beside HOTA.
    view: View = ALL


def final_tracks(sequence: Sequence, config: Config) -> Boxes:
    """What the tracker writes: the online tracks, post-processed if it asks for that."""
    return postprocess(online_tracks(sequence, sequence.video, config), config, sequence.video)
