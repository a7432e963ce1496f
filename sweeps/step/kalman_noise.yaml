title: Kalman process noise
after: [kalman_state, bottom_edge]
variants:
  centre:
    label: Centre
    set: {kalman.centre_noise: 2.0}
    own: &centre
      kalman.centre_noise: [0.5, 1.0, 2.0]
      kalman.centre_velocity_noise: [0.4, 1.0, 2.5]
  size:
    label: Size
    set: {kalman.size_noise: 0.5}
    own: &size
      kalman.size_noise: [0.4, 1.0, 2.0]
      kalman.size_velocity_noise: [0.05, 0.3, 1.0]
  centre+size:
    label: Centre and size
    set: {kalman.centre_noise: 2.0, kalman.size_noise: 0.5}
    own: {<<: [*centre, *size]}
