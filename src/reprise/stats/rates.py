"""What a count of hits says of the rate behind it."""

from scipy.special import betaincinv

from reprise.errors import RepriseError


def upper_bound(hits: int, trials: int, confidence: float = 0.95) -> float | None:
    """The exact one-sided (Clopper–Pearson) bound: no hit in nine still allows a rate of 28%."""
    if not 0 <= hits <= trials:
        raise RepriseError(f"There cannot be {hits} hits in {trials} trials.")
    if trials == 0:
        return None
    return 1.0 if hits == trials else float(betaincinv(hits + 1, trials - hits, confidence))
