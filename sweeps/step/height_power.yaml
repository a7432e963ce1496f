title: A power on the vertical overlap
after: [distance]
note: A tracker has one distance, so these have to beat the one that was promoted.
variants:
  hmiou_power:
    label: HMIoU, with a power
    set: {main.distance: hmiou, main.height_power: 2.0}
    own: {main.height_power: [0.5, 2.0, 3.0]}
  bhmiou:
    label: Buffered HMIoU, with a power
    set: {main.distance: bhmiou, main.height_power: 2.0}
    own: {main.height_power: [1.0, 2.0, 3.0], main.buffer: [0.1, 0.2, 0.3]}
