title: Kalman state
table: 3
paper: [xywh]
variants:
  xysr: {label: "x, y, s, r", set: {kalman.state: xysr}}
  xyah: {label: "x, y, a, h", set: {kalman.state: xyah}}
  xywh: {label: "x, y, w, h", set: {kalman.state: xywh}}
