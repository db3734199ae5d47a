"""A ranking of configurations as a plot in SVG, and as a piece of a page."""

from rich.cells import cell_len

from rocprofpy.analysis._ranking import Ranking
from rocprofpy.views import _ranking
from rocprofpy.views._labels import fitted
from rocprofpy.views.html._page import environment

_LONGEST_LABEL = 72


def ranking_plot(ranking: Ranking) -> str:
    labels = fitted([_ranking.label(trial) for trial in ranking.trials], _LONGEST_LABEL)
    costs = (own or 0 for trial in ranking.trials for own in (ranking.cost_ns(trial), trial.floor_ns))
    return _render(
        "ranking.svg",
        ranking,
        labels=labels,
        label_length=max(map(cell_len, labels)),
        longest_ns=max(costs) or 1,
    )


def ranking_html(ranking: Ranking) -> str:
    rows = list(zip(*_ranking.columns(ranking), strict=True))
    return ranking_plot(ranking) + _render("ranking.html", ranking, rows=rows)


def _render(template: str, ranking: Ranking, **values: object) -> str:
    return environment().get_template(template).render(ranking=ranking, words=_ranking, **values)
