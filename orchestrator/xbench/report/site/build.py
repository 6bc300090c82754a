"""`xbench site`: from a database to a folder of static pages."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from xbench.errors import XbenchError
from xbench.files import draft_in
from xbench.messages import Say, to_stderr
from xbench.report.charts.figure import vega_scripts
from xbench.report.charts.labels import script_json
from xbench.report.site import figures
from xbench.report.site.downloads import write_downloads
from xbench.report.site.folder import FOLDERS, check_folder, publish, published_in
from xbench.report.site.pages import Pages
from xbench.report.site.stored import Stored, load
from xbench.store.database import DatabaseMissing
from xbench.store.read import reading
from xbench.store.subset import Selection, copy_subset
from xbench.units import plural


def build_site(
    db: Path,
    folder: Path,
    title: str = "Julia or Python?",
    say: Say = to_stderr,
    selection: Selection | None = None,
) -> Path:
    """Writes the site and returns its front page. The folder changes only once all is rendered."""
    folder = folder.expanduser()
    try:
        check_folder(folder)
        with draft_in(Path(tempfile.gettempdir())) as scratch:
            choice = ""
            if selection:  # pages and downloads then have no way to show any other result
                # Making a database locks its folder, and the draft's own is locked already.
                chosen = scratch / "chosen" / "results.duckdb"
                left_out, db = copy_subset(db, chosen, selection, say), chosen
                choice = f"This site holds only the results of {selection}"
                choice += f", and leaves out {plural(left_out, 'other')}." if left_out else "."
            _draft(db, scratch / "site", title, choice, published_in(folder), say)
            publish(scratch / "site", folder)
    except OSError as error:
        raise XbenchError(
            f"Cannot write the site to {folder}: {error}. Make room, or choose another folder."
        ) from error
    return folder / "index.html"


def _draft(db: Path, draft: Path, title: str, choice: str, published: set[str], say: Say) -> None:
    for name in FOLDERS:
        (draft / name).mkdir(parents=True)
    stored = _read(db, say)
    if stored.comparisons:
        say(f"Writing pages for {plural(len(stored.comparisons), 'comparison')}.")
    else:
        say(f"There are no results in {db} yet, so the site only says what to run.")
    downloads = write_downloads(db, draft, say) if stored.comparisons else []
    for page in Pages(stored, title, published).all(downloads, choice):
        (draft / page.path).parent.mkdir(exist_ok=True)
        (draft / page.path).write_text(page.html, encoding="utf-8", errors="replace")
    _write_assets(draft / "assets")


def _read(db: Path, say: Say) -> Stored:
    try:
        with reading(db, say) as connection:
            return load(connection)
    except DatabaseMissing:
        return Stored()


def _write_assets(assets: Path) -> None:
    for file in Path(__file__).with_name("assets").glob("[a-z]*"):
        shutil.copyfile(file, assets / file.name)  # not its mode: an install may be read-only
    (assets / "vega.js").write_text(f"(() => {{{vega_scripts()}\n}})();\n", encoding="utf-8")
    library = f"const xbenchCharts = {script_json(figures.library())};\n"
    (assets / "specs.js").write_text(library, encoding="utf-8")
