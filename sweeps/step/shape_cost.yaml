title: Difference in width and height
variants:
  shape_cost:
    label: Shape cost
    set: {main.shape_cost: 0.2}
    own: {main.shape_cost: [0.1, 0.2, 0.35, 0.5]}
