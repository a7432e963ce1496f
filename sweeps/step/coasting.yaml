title: Writing the prediction of a missed track
variants:
  coasting:
    label: Coasting
    set: {output.coast_frames: 1}
    own: {output.coast_frames: [1, 2, 3]}
