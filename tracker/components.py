"""Every component of the tracker, declared once. The defaults are the survey's baseline."""

from dataclasses import replace
from math import inf

from tracker.appearance import UPDATES
from tracker.kalman import STATES
from tracker.motion import FREEZES
from tracker.parameters import Component, Parameter, Values, choice, number, switch
from tracker.passes import COST, STRATEGIES, UNIT, parse_passes

SCALE = (1e-3, 1e3)


def _enabled(values: Values) -> bool:
    return bool(values["enabled"])


def _cost_slot(doc: str, **defaults: object) -> Component:
    changed = {name: replace(COST[name], default=value) for name, value in defaults.items()}
    return Component(doc, "see each parameter", {**COST, **changed})


# fmt: off
COMPONENTS: dict[str, Component] = {
    "detections": Component("Which detections are used.", "ByteTrack, Zhang et al. 2022", {
        "floor": number(0.1, UNIT, "Only detections scored above this are used.", (0.05, 0.5)),
        "high": number(0.6, UNIT, "Above this a detection is high, otherwise low.", (0.3, 0.8)),
        "usual_score": number(0.0, UNIT, "While the better detections so far have a lower mean m, tracks start above m² / this at most, or 0.25; floor and high shrink along. 0 is off."),
        "nms": number(0.8, UNIT, "Drop a box with more IoU than this to a better one of its class; 1 drops none.", (0.5, 1.0)),
    }),
    "kalman": Component("The constant-velocity filter.", "SORT, Bewley et al. 2016", {
        "state": choice(STATES, "The state and noise of SORT, DeepSORT, BoT-SORT or BoostTrack; xbwh follows the bottom edge."),
        "freeze_lost": choice(FREEZES, "Size velocities that are zeroed while a track is lost."),
        "lost_damping": number(1.0, UNIT, "Share of its velocity that a lost track keeps each frame.", (0.7, 1.0)),
        "centre_noise": number(1.0, SCALE, "Factor on the process noise (sd) of the centre.", (0.2, 4.0)),
        "size_noise": number(1.0, SCALE, "Factor on the process noise (sd) of the size.", (0.1, 4.0)),
        "centre_velocity_noise": number(1.0, SCALE, "Factor on the process noise (sd) of the centre's velocity.", (0.1, 6.0)),
        "size_velocity_noise": number(1.0, SCALE, "Factor on the process noise (sd) of the size's velocity.", (0.01, 3.0)),
        "vertical_noise": number(1.0, SCALE, "A further factor for the centre's y.", (0.2, 2.0)),
        "vertical_velocity_noise": number(1.0, SCALE, "A further factor for the centre's vertical velocity.", (0.03, 1.5)),
    }),
    "cwku": Component("Confidence-weighted update: a weak detection is first pulled towards the prediction.", "ConfTrack, Jung et al. 2024", {
        "enabled": switch("Use it."),
        "threshold": number(0.6, UNIT, "Detections scored below this are pulled.", (0.4, 0.9), _enabled),
    }),
    "nsa": Component("Measurement noise times scale × (1 − score)^power.", "GIAOTracker, Du et al. 2021", {
        "enabled": switch("Use it."),
        "scale": number(1.0, SCALE, "The factor at score 0.", (0.5, 30.0), _enabled),
        "power": number(2.0, (0.0, 8.0), "How fast it falls with the score.", (0.5, 3.0), _enabled),
    }),
    "oru": Component("Re-update: a track found again is filtered anew along a line across the gap.", "OC-SORT, Cao et al. 2023", {
        "enabled": switch("Use it."),
        "twice": switch("Take in the detection at the gap's end twice, as OC-SORT's code does.", False, _enabled),
    }),
    "cmc": Component("Camera motion compensation. It needs stored warps.", "BoT-SORT, Aharon et al. 2022", {
        "method": choice(("none", "gmc", "ecc", "auto"), "Which estimate moves the tracks: sparse optical flow, ECC, or the first of those that a sequence has, if any.", ("none", "gmc", "ecc")),
    }),
    "dlo": Component("Raise the scores of detections that lie on a predicted track.", "BoostTrack, Stanojevic and Todorovic 2024", {
        "enabled": switch("Use it."),
        "beta": number(0.6, UNIT, "A score is at least this times the largest IoU.", (0.4, 0.9), _enabled),
    }),
    "duo": Component("Make low detections high when they are far from every track.", "BoostTrack, Stanojevic and Todorovic 2024", {
        "enabled": switch("Use it."),
    }),
    "features": Component("What a track remembers of its appearance. It needs embeddings.", "DeepSORT, Wojke et al. 2017; Deep OC-SORT, Maggiolino et al. 2023", {
        "update": choice(UPDATES, "A moving average, the latest few, or an average that trusts high scores more."),
        "momentum": number(0.9, UNIT, "Weight of the past.", (0.7, 0.99), lambda v: v["update"] == "ema"),
        "bank_size": number(100, (1, 1000), "Embeddings kept.", (5, 100), lambda v: v["update"] == "bank"),
        "least_momentum": number(0.95, UNIT, "Weight of the past at score 1.", (0.7, 0.99), lambda v: v["update"] == "dynamic"),
    }),
    "association": Component("Which tracks meet which detections, in what order.", "ByteTrack, Zhang et al. 2022; LG-Track, Meng et al. 2023", {
        "passes": Parameter("one_stage", "A named strategy, or a list of passes.", choices=tuple(STRATEGIES), search=tuple(STRATEGIES), parse=parse_passes),
        "fuse_unconfirmed": choice((None, True, False), "Score fusion in the pass for unconfirmed tracks; null leaves it to that pass's cost.", ()),
        "classes": choice(("blind", "within"), "Whether a track may take a detection of another class.", ()),
    }),
    "main": _cost_slot("The main cost."),
    "low": _cost_slot("The cost for low detections, where a pass asks for it.", limit=0.5),
    "unconfirmed": _cost_slot("The cost for unconfirmed tracks, where a pass asks for it.", limit=0.7, fuse_score=True),
    "start": Component("Starting tracks from the detections left over.", "SORT, Bewley et al. 2016", {
        "score": number(0.7, UNIT, "Only detections scored above this start a track.", (0.3, 0.9)),
    }),
    "oai": Component("Occlusion-aware initialisation: start no track on top of a matched one.", "ImprAssoc, Stadler and Beyerer 2023", {
        "enabled": switch("Use it."),
        "max_iou": number(0.55, UNIT, "The most IoU that a newcomer may have with one.", (0.2, 0.8), _enabled),
        "among_new": switch("Nor on top of a better newcomer (TrackTrack).", when=_enabled),
    }),
    "lifecycle": Component("When a track is confirmed and when it ends.", "DeepSORT, Wojke et al. 2017", {
        "confirm_hits": number(3, (1, 1000), "Consecutive detections that confirm a track, its first included.", (1, 4)),
        "confirm_score": number(1.0, UNIT, "A detection scored above this confirms at once.", (0.7, 1.0), lambda v: v["confirm_hits"] > 1),
        "confirm_first_frame": switch("Tracks that start on the first frame are confirmed at once.", when=lambda v: v["confirm_hits"] > 1),
        "lost_frames": number(None, (0, 10**6), "Frames that a track may miss; null goes by lost_seconds.", (10, 90)),
        "lost_seconds": number(1.0, (0.0, 1e4), "The same in seconds, by each sequence's frame rate.", (0.5, 3.0), lambda v: v["lost_frames"] is None),
        "duplicate_iou": number(1.0, UNIT, "Of a lost and a matched track with more IoU than this, the younger ends; 1 ends none."),
    }),
    "output": Component("Which boxes are written.", "SORT, Bewley et al. 2016", {
        "detection_weight": number(0.0, UNIT, "0 writes the filtered box, 1 the detection.", (0.0, 1.0)),
        "unconfirmed": switch("Also write tracks that are not yet confirmed (BoT-SORT)."),
        "min_streak": number(0, (0, 1000), "Consecutive matches needed, also after a miss; waived for that many first frames."),
        "coast_frames": number(0, (0, 1000), "Missed frames on which a track's prediction is written.", (0, 3)),
        "min_area": number(0.0, (0.0, inf), "Only boxes of more pixels are written. A dataset's setting."),
        "max_aspect": number(None, (0.0, inf), "The largest width / height written. A dataset's setting."),
    }),
    "post": Component("Offline steps on finished tracks: link, then fill.", "StrongSORT, Du et al. 2023; BoostTrack, Stanojevic and Todorovic 2024", {
        "link": choice(("none", "aflink", "motion"), "Join pieces of tracks, by AFLink's trained model or by their motion."),
        "link_gap_frames": number(30, (1, 10**4), "Pieces are joined across fewer frames than this.", (10, 90), lambda v: v["link"] != "none"),
        "link_pixels": number(75.0, (0.0, inf), "The farthest that their ends may be apart.", (50.0, 150.0), lambda v: v["link"] == "aflink"),
        "link_doubt": number(0.05, UNIT, "The most that the model may doubt a link.", (0.01, 0.3), lambda v: v["link"] == "aflink"),
        "link_limit": number(0.7, UNIT, "The largest cost of a link.", (0.3, 0.9), lambda v: v["link"] == "motion"),
        "fill": choice(("none", "li", "gsi", "gbi"), "Fill gaps linearly; gsi then smooths by a Gaussian process, gbi by boosted trees."),
        "fill_gap_frames": number(None, (1, 10**4), "Gaps are filled across fewer frames than this; null is 20, and 30 for gbi.", (5, 60), lambda v: v["fill"] != "none"),
        "gsi_tau": number(10.0, (1.0, 100.0), "How strongly gsi smooths.", (5.0, 15.0), lambda v: v["fill"] == "gsi"),
        "label": choice(("detection", "majority"), "A box's class: its detection's, or its track's by summed score.", ()),
    }),
}
# fmt: on

PARAMETERS: dict[str, Parameter] = {
    f"{component}.{name}": parameter
    for component, declaration in COMPONENTS.items()
    for name, parameter in declaration.parameters.items()
}
