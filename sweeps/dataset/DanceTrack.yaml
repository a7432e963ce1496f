# Dancers lie down and stretch out, so a box may be wider than it is tall.
output:
  min_area: 100.0
