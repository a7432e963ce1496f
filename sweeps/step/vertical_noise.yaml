title: Vertical process noise
after: [kalman_noise]
variants:
  vertical_noise:
    label: Less vertical noise
    set: {kalman.vertical_velocity_noise: 0.3}
    own:
      kalman.vertical_noise: [0.3, 0.6, 1.0]
      kalman.vertical_velocity_noise: [0.03, 0.1, 0.3]
