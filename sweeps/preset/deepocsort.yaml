about:
  title: Deep OC-SORT
  paper: Maggiolino et al. 2023
detections: {high: 0.6, nms: 1.0}
oru: {enabled: true, twice: true}
cmc: {method: gmc}
features: {update: dynamic}
association:
  passes:
    - {tracks: [confirmed, lost, unconfirmed], detections: high}
    - {tracks: [confirmed, lost, unconfirmed], detections: high, track_box: observed, ocm: 0, summation: spatial_only}
main: {solver: reject, limit: 0.7, ocm: 0.2, summation: adaptive_weighting}
start: {score: 0.6}
lifecycle: {confirm_hits: 1, lost_frames: 30}
output: {min_streak: 3, detection_weight: 1.0}
