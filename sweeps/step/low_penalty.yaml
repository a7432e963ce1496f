title: A penalty on low detections
after: [association]
note: It is inert where low detections have a pass and a cost of their own.
variants:
  low_penalty:
    label: Low penalty
    set: {main.low_penalty: 0.2}
    own: {main.low_penalty: [0.05, 0.1, 0.2, 0.35]}
