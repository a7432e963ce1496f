title: Basic parameters
table: 6
paper: [nms0.8_act2_lost_fps]
variants:
  nms0.8_act3_lost_fps:
    label: NMS 0.8, act 3, lost 1 s
    set: {detections.nms: 0.8, lifecycle.confirm_hits: 3, lifecycle.lost_seconds: 1.0}
  nms0.7_act3_lost_fps:
    label: NMS 0.7, act 3, lost 1 s
    set: {detections.nms: 0.7, lifecycle.confirm_hits: 3, lifecycle.lost_seconds: 1.0}
  nms0.8_act2_lost_fps:
    label: NMS 0.8, act 2, lost 1 s
    set: {detections.nms: 0.8, lifecycle.confirm_hits: 2, lifecycle.lost_seconds: 1.0}
  nms0.8_act2_lost_2fps:
    label: NMS 0.8, act 2, lost 2 s
    set: {detections.nms: 0.8, lifecycle.confirm_hits: 2, lifecycle.lost_seconds: 2.0}
  nms0.8_act2_lost_30:
    label: NMS 0.8, act 2, lost 30
    set: {detections.nms: 0.8, lifecycle.confirm_hits: 2, lifecycle.lost_frames: 30}
