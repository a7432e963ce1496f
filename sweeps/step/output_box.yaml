title: The box that is written
variants:
  output_box:
    label: Mixed with the detection
    set: {output.detection_weight: 0.5}
    own: {output.detection_weight: [0.25, 0.5, 0.75, 1.0]}
