title: A Kalman state on the bottom edge
after: [kalman_state]
note: A tracker has one state, so this has to beat the one that it has.
variants:
  xbwh: {label: "x, bottom, w, h", set: {kalman.state: xbwh}}
