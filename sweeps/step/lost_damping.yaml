title: Velocity of lost tracks
variants:
  lost_damping:
    label: Damped
    set: {kalman.lost_damping: 0.95}
    own: {kalman.lost_damping: [0.8, 0.9, 0.95, 0.98]}
