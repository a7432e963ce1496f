about:
  title: SORT
  paper: Bewley et al. 2016
detections: {nms: 1.0}
association: {passes: one_stage_unconfirmed}
main: {solver: reject, limit: 0.7}
start: {score: 0.1}
lifecycle: {confirm_hits: 1, lost_frames: 1}
output: {min_streak: 3}
