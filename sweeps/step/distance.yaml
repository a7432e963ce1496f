title: Main distance
table: 8
paper: [iou]
variants:
  iou: {label: IoU, set: {main.distance: iou}}
  mahalanobis:
    label: Mahalanobis
    set: {main.distance: mahalanobis}
    note: >-
      Mahalanobis needs a filter whose noise grows with the box. Under xysr, whose variances are a
      few pixels, it matches almost nothing.
  giou: {label: GIoU, set: {main.distance: giou}}
  diou: {label: DIoU, set: {main.distance: diou}}
  ciou: {label: CIoU, set: {main.distance: ciou}}
  biou_0.1: {label: BIoU 0.1, set: {main.distance: biou, main.buffer: 0.1}}
  biou_0.2: {label: BIoU 0.2, set: {main.distance: biou, main.buffer: 0.2}}
  biou_0.3: {label: BIoU 0.3, set: {main.distance: biou, main.buffer: 0.3}}
  hmiou: {label: HMIoU, set: {main.distance: hmiou}}
