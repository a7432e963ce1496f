title: Kalman prediction and update
table: 5
paper: [cwku_0.6, cwku_0.7]  # The survey takes the better of the two on each dataset.
variants:
  none: {label: None}
  const_h: {label: Constant h, set: {kalman.freeze_lost: h}}
  const_wh: {label: "Constant w, h", set: {kalman.freeze_lost: wh}}
  cwku_0.6: {label: CWKU 0.6, set: {cwku.enabled: true, cwku.threshold: 0.6}}
  cwku_0.7: {label: CWKU 0.7, set: {cwku.enabled: true, cwku.threshold: 0.7}}
  cwku_0.6+oru:
    label: CWKU 0.6 + ORU
    set: {cwku.enabled: true, cwku.threshold: 0.6, oru.enabled: true}
  cwku_0.7+oru:
    label: CWKU 0.7 + ORU
    set: {cwku.enabled: true, cwku.threshold: 0.7, oru.enabled: true}
