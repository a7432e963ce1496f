# For a night: 588 points for each row and dataset, with the detection threshold as a third axis.
defaults:
  - default
  - _self_

match:
  points: 14
start:
  points: 7
floor:
  key: detections.floor
  ladder: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
  points: 6
