"""Text that charts and pages share."""

import json

from xbench.units import digits


def script_json(value: object) -> str:
    """JSON that is safe inside a script element, which any literal `</script>` would end."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def ratio_text(ratio: float, interval: tuple[float, float] | None) -> str:
    span = f" ({digits(interval[0])}–{digits(interval[1])})" if interval else ""
    return f"{digits(ratio)}×{span}"
