"""A cost that uses embeddings: the longer a track has been lost, the more its looks must agree."""

from motablate import plugin


@plugin.cost(embeddings=True, weight=plugin.between(0.2, 1.0), frames=10)
def looks_after_a_gap(track, detection, p, feature, embedding):
    cosine = (feature * embedding).sum()
    return p.weight * min((track.missed + 1) / p.frames, 1.0) * max(1 - cosine, 0.0)
