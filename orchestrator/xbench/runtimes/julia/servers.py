"""Whether Julia's servers may be asked, and whether its download server answers."""

import os
import threading

PATIENCE_S = 5.0
UNREACHABLE = "Julia's package server could not be reached"


def offline() -> bool:
    return os.environ.get("XBENCH_JULIA_OFFLINE", "").lower() not in ("", "0", "false", "no")


def download_server() -> str:
    return (os.environ.get("JULIAUP_SERVER") or "https://julialang-s3.julialang.org").rstrip("/")


def why_unreachable(url: str) -> str | None:
    """None if the server answers in time. A thread bounds name look-ups too."""
    outcome: list[str | None] = []
    asker = threading.Thread(target=lambda: outcome.append(_ask(url)), daemon=True)
    asker.start()
    asker.join(PATIENCE_S)
    return outcome[0] if outcome else f"no answer in {PATIENCE_S:g} s"


def _ask(url: str) -> str | None:
    import http.client
    import ssl
    import urllib.error
    import urllib.request

    try:
        urllib.request.urlopen(url, timeout=2 * PATIENCE_S).close()
    except urllib.error.HTTPError as error:
        error.close()
        return f"HTTP {error.code}"
    except urllib.error.URLError as error:
        if isinstance(error.reason, ssl.SSLCertVerificationError):
            return None  # Julia has certificates of its own, and checks them itself
        return getattr(error.reason, "strerror", None) or str(error.reason)
    except (OSError, ValueError, http.client.HTTPException) as error:
        return str(error) or type(error).__name__
    return None
