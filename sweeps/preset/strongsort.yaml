about:
  title: StrongSORT
  paper: Du et al. 2023
detections: {floor: 0.5999, nms: 1.0} # So 0.6 itself is used, as in its code.
kalman: {state: xyah}
nsa: {enabled: true}
cmc: {method: ecc}
association:
  passes:
    - {}
    - {tracks: [confirmed, unconfirmed], cost: unconfirmed}
# 0.98 Da + 0.02 d² < 0.45, where our Mahalanobis distance is d² / 13.2767.
main: {limit: 0.3613, distance: mahalanobis, summation: weighted_sum, appearance_weight: 0.7868, mahalanobis_gate: true}
unconfirmed: {fuse_score: false}
start: {score: 0.5999}
lifecycle: {confirm_hits: 3, lost_frames: 30}
output: {coast_frames: 1}
