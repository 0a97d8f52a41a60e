"""What an evaluation found: notes, tables and figures, for people and for scripts."""

from __future__ import annotations

import io
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from overheard._version import __version__
from overheard.errors import InputError, NotFoundError
from overheard.formatting import as_text, write_rows
from overheard.storage.folder.backend import refuse_inside_collection
from overheard.storage.saving import saving

if TYPE_CHECKING:
    import matplotlib.figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f7f7f")
_MOST_ROWS_SHOWN = 1000


@dataclass(frozen=True, slots=True)
class Figure:
    """A figure that is drawn only when it is written. ``draw`` gets an empty Matplotlib figure."""

    name: str
    caption: str
    draw: Callable[[matplotlib.figure.Figure], None]
    inches: tuple[float, float] = (8.0, 4.5)

    def svg(self) -> str:
        """The figure as an ``<svg>`` element, the same on every run."""
        import matplotlib.figure
        from matplotlib.rcsetup import cycler

        with matplotlib.rc_context(), warnings.catch_warnings():
            matplotlib.rc("axes", prop_cycle=cycler("color", COLOURS))
            matplotlib.rc("axes.spines", top=False, right=False)
            matplotlib.rc("legend", frameon=False)
            matplotlib.rc("text", parse_math=False)  # A$AP and Ke$ha are not formulas
            # Text stays text, so the viewer's fonts supply the glyphs that Matplotlib's lack.
            matplotlib.rc("svg", fonttype="none", hashsalt=self.name)
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = matplotlib.figure.Figure(figsize=self.inches, layout="constrained")
            self.draw(figure)
            out = io.StringIO()
            unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(out, format="svg", metadata=unsigned)
        document = out.getvalue()
        return document[document.index("<svg") :]


@dataclass(slots=True)
class Report:
    """The results of one evaluation.

    ``tables`` hold the findings, the main one first. ``details`` are the long tables behind the
    figures, which a terminal shows only on request. ``captions`` explain either kind, by name.
    The names of tables and figures become file names. ``command`` and ``inputs`` (SHA-256
    checksums, by name) say how to get the same results again. Its files get permissions within
    ``mode``, since tables of mistakes quote a collection's posts.
    """

    title: str
    notes: list[str] = field(default_factory=list)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    details: dict[str, pl.DataFrame] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    version: str = __version__
    command: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    mode: int = 0o666

    @property
    def all_tables(self) -> dict[str, pl.DataFrame]:
        """The findings, then the details."""
        return self.tables | self.details

    def table(self, name: str) -> pl.DataFrame:
        """The table of findings or details with this ``name``.

        >>> Report("Mine", tables={"scores": pl.DataFrame({"f1": [0.5]})}).table("scores").rows()
        [(0.5,)]
        """
        if name not in self.all_tables:
            raise NotFoundError(f"no table {name!r}: choose from {', '.join(self.all_tables)}")
        return self.all_tables[name]

    def json(self) -> str:
        """The title, the notes, how it was made and every table's rows, as one JSON object."""
        tables = {name: json.loads(rows.write_json()) for name, rows in self.all_tables.items()}
        made = {"version": self.version, "command": self.command, "inputs": self.inputs}
        document = {"title": self.title, "notes": self.notes, **made, "tables": tables}
        return json.dumps(document, ensure_ascii=False, indent=1)

    def write(self, path: str | Path) -> Path:
        """Write one self-contained HTML page, and return its path.

        ``path`` is NAME.html, or a folder for report.html. The figures as SVG and the tables as CSV
        and JSON go in NAME_files beside the page, where they cannot overwrite the user's own files.
        """
        page = Path(path)
        if page.suffix.lower() not in {".html", ".htm"}:
            page /= "report.html"
        folder = page.with_name(f"{page.stem}_files")
        drawings = {figure.name: figure.svg() for figure in self.figures}
        texts = {page: self._html(drawings), folder / "report.json": self.json()}
        texts |= {folder / f"{name}.svg": svg for name, svg in drawings.items()}
        refuse_inside_collection(page)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for file, text in texts.items():
                with saving(file, self.mode) as out:
                    out.write(text.encode())
            for name, rows in self.all_tables.items():
                with saving(folder / f"{name}.csv", self.mode) as out:
                    write_rows([rows], out, "csv")
        except OSError as error:
            raise InputError(
                f"{page}: cannot write the report ({error.strerror}); choose another path"
            ) from error
        return page

    def _html(self, drawings: dict[str, str]) -> str:
        import jinja2

        template = files("overheard.eval").joinpath("report.html").read_text(encoding="utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return environment.from_string(template).render(
            report=self, drawings=drawings, as_text=as_text, most_rows=_MOST_ROWS_SHOWN
        )
