"""A ranking of configurations, for a terminal."""

from rocprofpy.analysis._ranking import Ranking
from rocprofpy.views import _ranking
from rocprofpy.views.terminal._layout import bold, paragraph, table


def ranking_lines(ranking: Ranking, width: int) -> list[str]:
    columns = _ranking.columns(ranking)
    alignments = "".join("<" if column[0] == "Limit" else ">" for column in columns)
    sections = [
        [bold(_ranking.title(ranking))],
        table(list(zip(*columns, strict=True)), alignments),
        [line for reason in _ranking.reasons(ranking) for line in paragraph(reason, width, hanging="  ")],
        paragraph(_ranking.note(ranking), width),
    ]
    return [line for section in sections if section for line in ("", *section)][1:]
