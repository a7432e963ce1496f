title: The usual bottom edge as a depth cue
variants:
  usual_depth_cost:
    label: Usual depth cost
    set: {main.usual_depth_cost: 0.5}
    own: {main.usual_depth_cost: [0.2, 0.5, 0.9, 1.4]}
