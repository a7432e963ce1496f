"""Self-contained pages from the templates beside this file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ablation.report.charts import NARROW
from ablation.report.table import figure
from ablation.report.writers import html


def render(template: str, **values: object) -> str:
    """A template extends base.html, which wants a `title`. All values are escaped."""
    environment = Environment(
        loader=PackageLoader("ablation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"html": html, "figure": figure}
    return environment.get_template(template).render(NARROW=NARROW, **values)
