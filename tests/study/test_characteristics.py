import pytest

from ablation.data.load import load_dataset
from ablation.study.characteristics import characteristics


def test_mot17_has_the_figures_of_the_surveys_table_2(shared_data):
    found = characteristics(load_dataset(shared_data, "MOT17", detections=False))
    assert (found["images"], found["boxes"]) == (5316, 112297)
    assert found["boxes_per_image"] == pytest.approx(21.12, abs=0.005)
    assert found["overlaps_per_box"] == pytest.approx(1.81, abs=0.02)
