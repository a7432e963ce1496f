about:
  title: DeepSORT
  paper: Wojke et al. 2017
detections: {floor: 0.3, nms: 1.0}
kalman: {state: xyah}
features: {update: bank, bank_size: 100}
association:
  passes:
    - {}
    - {tracks: [confirmed, unconfirmed], cost: unconfirmed}
main: {solver: cascade, limit: 0.2, summation: appearance_only, mahalanobis_gate: true}
unconfirmed: {fuse_score: false}
start: {score: 0.3}
lifecycle: {confirm_hits: 3, lost_frames: 30}
output: {coast_frames: 1}
