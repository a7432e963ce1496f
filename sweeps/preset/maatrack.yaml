about:
  title: MAATrack
  paper: Stadler and Beyerer 2022
  approximate: true
detections: {floor: 0.6, nms: 0.5}
kalman: {state: xyah, freeze_lost: h}
cmc: {method: gmc}
main: {limit: 0.8, ambiguity: 0.1}
start: {score: 0.7}
lifecycle: {confirm_hits: 2, lost_frames: 40}
