"""A tracker that is not ours: ByteTrack of roboflow's `trackers`, through adapter.py.

In place of {python}, which is motablate's own, name the Python of the tracker's environment.
"""

from motablate import plugin

tracker = plugin.command(
    "{python} adapter.py {detections} {tracks} --frames {frames} --frame-rate {frame_rate}"
    " --limit {main.limit} --start {start.score} --buffer {buffer}",
    buffer=plugin.between(15, 60, default=30),
)
