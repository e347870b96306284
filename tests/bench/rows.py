"""One figure, beside its target."""

from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    aim: float | None = None
    """What we would like, beyond the target."""

    def __str__(self):
        decimals = 0 if self.unit in ("", "B") or self.value >= 100 else 1 + (self.value < 10)
        figure = f"{self.measure:<66}{self.value:>10,.{decimals}f} {self.unit:<6}"
        return f"{figure}{self._target()}".rstrip()

    def _target(self):
        if self.at_most is not None:
            met, target = self.value <= self.at_most, f"at most {self.at_most:,}"
        elif self.at_least is not None:
            met, target = self.value >= self.at_least, f"at least {self.at_least:,}"
        else:
            return ""
        aim = "" if self.aim is None else f", aim {self.aim:,}"
        return f"{'met' if met else 'MISSED':<8}{target}{aim}"
