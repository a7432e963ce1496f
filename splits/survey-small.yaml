# The survey's split without its largest validation sequence, MOT20-03.
extends: survey
datasets:
  MOT20:
    val: [MOT20-01]
