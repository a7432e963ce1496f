# The filters that trackers customarily apply to their output on these pedestrians.
output:
  min_area: 100.0
  max_aspect: 1.6
