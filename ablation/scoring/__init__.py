"""HOTA, CLEAR and Identity as TrackEval computes them, and COCO AP of detections."""
