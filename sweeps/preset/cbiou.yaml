about:
  title: C-BIoU
  paper: Yang et al. 2023
  approximate: true
detections: {high: 0.6, nms: 1.0}
kalman: {state: xywh}
association: {passes: two_stage}
main: {solver: reject, limit: 0.8, distance: biou, buffer: 0.3, fuse_score: true}
low: {solver: reject, distance: biou, buffer: 0.5}
unconfirmed: {solver: reject, distance: biou, buffer: 0.3}
start: {score: 0.6999}
lifecycle: {confirm_hits: 2, confirm_first_frame: true, lost_frames: 30}
output: {detection_weight: 1.0}
