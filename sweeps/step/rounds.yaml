title: TrackTrack's association
variants:
  rounds:
    label: Mutual best in rounds
    set: {main.solver: rounds}
