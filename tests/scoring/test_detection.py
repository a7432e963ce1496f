from dataclasses import replace

import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.detection import confusion_matrix, detection_scores
from tests.scoring.scenes import boxes
from tracker.boxes import Video


def pets(detections):
    truth = boxes([[1, k, 200 * k, 0, 50, 50, 1, label] for k, label in enumerate([1, 1, 2])])
    sequence = Sequence("a", Video(boxes(detections, 1)), truth, {})
    return Dataset("pets", (sequence,), class_names={1: "cat", 2: "dog"})


# A cat found, a cat called a dog, the dog found weakly, and a cat that is not there.
FOUND = [(0, 0.9, 1), (200, 0.8, 2), (400, 0.3, 2), (900, 0.7, 1)]
PETS = pets([[1, -1, x, 0, 50, 50, score, label] for x, score, label in FOUND])


def test_ap_by_class_worked_by_hand():
    found = detection_scores(PETS)
    assert found["classes"]["cat"]["mAP"] == pytest.approx(51 / 101)
    assert found["classes"]["dog"] == pytest.approx(
        {"boxes": 1, "mAP": 0.5, "AP50": 0.5, "AP75": 0.5, "mAR": 1}
    )
    assert found["overall"]["mAR"] == 0.75
    assert found["sizes"]["medium"] == found["overall"]
    assert found["sizes"]["small"]["mAP"] is None
    assert found["occlusion"] == {}


def test_no_detections_score_zero():
    assert detection_scores(pets([]))["overall"]["mAP"] == 0
    assert confusion_matrix(pets([]))["cat"]["(none)"] == 2


def test_sequences_do_not_share_images():
    [sequence] = PETS.sequences
    both = replace(PETS, sequences=(pets([]).sequences[0], sequence))
    assert detection_scores(both)["overall"]["mAR"] == 0.375


def test_confusion_matrix_worked_by_hand():
    assert confusion_matrix(PETS) == {
        "cat": {"cat": 1, "dog": 1, "(none)": 0},
        "dog": {"cat": 0, "dog": 0, "(none)": 1},
        "(none)": {"cat": 1, "dog": 0, "(none)": 0},
    }
    assert confusion_matrix(PETS, min_score=0.3)["dog"]["dog"] == 1


def test_known_values_on_mot17(shared_data):
    dataset = load_dataset(shared_data, "MOT17", sequences="MOT17-09", det="frcnn")
    found = detection_scores(dataset)
    assert found["overall"] == pytest.approx(
        {"boxes": 5325, "mAP": 0.475365, "AP50": 0.564229, "AP75": 0.526612, "mAR": 0.495155},
        abs=1e-6,
    )
    expected = {
        "medium": (0.182211, 0.186577),
        "large": (0.482447, 0.504038),
        "none": (0.867148, 0.916988),
        "partial": (0.401805, 0.452639),
        "heavy": (0.072099, 0.076042),
    }
    parts = found["sizes"] | found["occlusion"]
    values = [(parts[name]["mAP"], parts[name]["mAR"]) for name in expected]
    assert np.array(values) == pytest.approx(np.array([*expected.values()]), abs=1e-6)
    assert [parts[name]["boxes"] for name in ("small", "none", "heavy")] == [0, 2125, 1703]


def test_labelled_occlusion_wins_over_visibility():
    levels = {"occlusion": np.array([0, 2, -1]), "visibility": np.array([0.5, 0.5, 1])}
    found = detection_scores(replace(PETS, sequences=(replace(PETS.sequences[0], **levels),)))
    assert [each["mAR"] for each in found["occlusion"].values()] == [1, None, 0]
