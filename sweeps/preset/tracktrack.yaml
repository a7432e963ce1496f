about:
  title: TrackTrack
  paper: Shim et al. 2025
  approximate: true
detections: {high: 0.6, nms: 0.8}
kalman: {state: xywh}
nsa: {enabled: true, power: 1}
cmc: {method: gmc}
features: {update: dynamic}
association:
  passes:
    - {}
    - {tracks: [unconfirmed], detections: high}
# Its terms are beside a half of the spatial distance; ours are inside it, and so twice the size.
main:
  solver: rounds
  limit: 0.7
  distance: hmiou
  rocm: 0.025
  confidence_cost: 0.2
  low_penalty: 0.4
  summation: thresholded_weighted_sum
  appearance_weight: 0.5
start: {score: 0.7}
oai: {enabled: true, among_new: true}
lifecycle: {confirm_hits: 3, lost_seconds: 2.0}
