title: The bottom edge as a depth cue
variants:
  depth_cost:
    label: Depth cost
    set: {main.depth_cost: 0.5}
    own: {main.depth_cost: [0.2, 0.5, 0.9, 1.4]}
