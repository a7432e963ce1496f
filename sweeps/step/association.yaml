title: Association
table: 13
paper: [two_stage]
variants:
  one_stage: {label: One stage, set: {association.passes: one_stage}}
  one_stage_unconfirmed:
    label: One stage, unconfirmed
    set: {association.passes: one_stage_unconfirmed}
    note: >-
      The survey does not define its row with unconfirmed tracks; here they join the single
      assignment.
  one_stage_boosttrack:
    label: One stage, high only
    set: {association.passes: one_stage_boosttrack}
    own: {detections.high: start.score}  # The values of that axis, which suit the detector.
  combined_matching:
    label: Combined matching
    set: {association.passes: combined_matching}
    own: {detections.high: start.score, low.limit: [0.2, 0.35, 0.5]}
  two_stage:
    label: Two stages
    set: {association.passes: two_stage}
    own: {detections.high: start.score}
  four_stage:
    label: Four stages
    set: {association.passes: four_stage}
    note: >-
      Four-stage association wants an objectness and a class score. With a single score each is
      taken as its square root, which leaves the third stage empty.
