about:
  title: The survey's final tracker
  paper: "Tracking-by-detection in Multi-object Tracking: Survey and Experiments"
  approximate: true
kalman: {state: xywh}
cwku: {enabled: true, threshold: 0.7}
cmc: {method: gmc}
association: {passes: two_stage}
main: {limit: 0.8, boost_confidence: 0.75, summation: weighted_sum, appearance_weight: 0.7}
oai: {enabled: true}
lifecycle: {confirm_hits: 2}
