about:
  title: ByteTrack
  paper: Zhang et al. 2022
detections: {high: 0.6, nms: 1.0}
kalman: {state: xyah, freeze_lost: h}
association: {passes: two_stage}
main: {limit: 0.9, fuse_score: true}
start: {score: 0.6999} # So 0.7 itself starts a track, as in its code.
lifecycle: {confirm_hits: 2, confirm_first_frame: true, lost_frames: 30, duplicate_iou: 0.85}
