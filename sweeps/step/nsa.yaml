title: Measurement noise by confidence
variants:
  nsa:
    label: NSA
    set: {nsa.enabled: true}
    own: {nsa.scale: [1.0, 5.0, 25.0], nsa.power: [1.0, 2.0]}
