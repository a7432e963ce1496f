title: Distance tricks
table: 10
paper: [none]
variants:
  none: {label: None}
  dlo:
    label: DLO
    set: {dlo.enabled: true}
    own: {dlo.beta: [0.5, 0.6, 0.65]}
  duo: {label: DUO, set: {duo.enabled: true}}
  dlo+duo:
    label: DLO + DUO
    set: {dlo.enabled: true, duo.enabled: true}
    own: {dlo.beta: [0.5, 0.6, 0.65]}
  cf: {label: Confidence fusion, set: {main.fuse_score: true}}
  pia:
    label: PIA
    set: {main.track_box: past}
    note: >-
      PIA is an approximation: the survey gives no formula, so this averages the distances to the
      predictions from a track's last three matches.
