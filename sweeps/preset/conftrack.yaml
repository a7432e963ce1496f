about:
  title: ConfTrack
  paper: Jung et al. 2024
  approximate: true
detections: {high: 0.6, nms: 0.7}
kalman: {state: xywh, freeze_lost: wh}
cwku: {enabled: true, threshold: 0.6}
nsa: {enabled: true, scale: 100, power: 1}
cmc: {method: gmc}
association:
  passes:
    - {detections: high}
    - {detections: low, cost: low, updates_features: false}
    - {tracks: [unconfirmed], cost: unconfirmed}
main: {limit: 0.8, fuse_score: true, summation: gated_minimum, min_iou: 0.4}
unconfirmed: {limit: 0.3, fuse_score: false}
start: {score: 0.6}
lifecycle: {confirm_hits: 3, confirm_score: 0.7, lost_frames: 30}
