about:
  title: BoT-SORT
  paper: Aharon et al. 2022
detections: {high: 0.6, nms: 1.0}
kalman: {state: xywh, freeze_lost: wh}
cmc: {method: gmc}
association: {passes: two_stage}
main: {limit: 0.8, fuse_score: true, min_iou: 0.5} # main.summation=gated_minimum is BoT-SORT-ReID.
unconfirmed: {min_iou: 0.5}
start: {score: 0.6999}
lifecycle: {confirm_hits: 2, confirm_first_frame: true, lost_frames: 30, duplicate_iou: 0.85}
output: {unconfirmed: true}
