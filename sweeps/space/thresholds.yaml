# The default: the thresholds that matter most, as far as the tracker uses them.
main.limit: declared
detections.high: declared
start.score: declared
lifecycle.lost_frames: declared
lifecycle.lost_seconds: declared
plugin.*: declared
