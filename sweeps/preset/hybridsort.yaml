about:
  title: Hybrid-SORT
  paper: Yang et al. 2024
  approximate: true
detections: {high: 0.6, nms: 1.0}
oru: {enabled: true, twice: true}
association:
  passes:
    - {tracks: [confirmed, lost, unconfirmed], detections: high}
    - {detections: low, cost: low, updates_features: false}
    - {tracks: [confirmed, lost, unconfirmed], detections: high, track_box: observed, rocm: 0, filtered_confidence_cost: 0}
main: {solver: reject, limit: 0.75, distance: hmiou, rocm: 0.05, filtered_confidence_cost: 1.0}
low: {solver: reject, limit: 0.75, distance: hmiou, confidence_cost: 1.0}
start: {score: 0.6}
lifecycle: {confirm_hits: 1, lost_frames: 30}
output: {min_streak: 3, detection_weight: 1.0}
