about:
  title: BoostTrack
  paper: Stanojevic and Todorovic 2024
detections: {high: 0.5999, nms: 1.0} # So 0.6 itself is high, as in its code.
kalman: {state: xyhr}
cmc: {method: ecc}
dlo: {enabled: true, beta: 0.65}
duo: {enabled: true}
association:
  passes:
    - {tracks: [confirmed, lost, unconfirmed], detections: high}
main: {solver: reject, limit: 0.7, boost_confidence: 0.5, boost_shape: 0.25, boost_mahalanobis: 0.25}
start: {score: 0.5999}
lifecycle: {confirm_hits: 1, lost_seconds: 2.0}
output: {min_streak: 3}
