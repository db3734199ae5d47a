"""The timeline's lines of the terminal report."""

from rocprofpy.analysis._report import Report
from rocprofpy.views import _timeline
from rocprofpy.views.terminal._layout import paragraph

_GAPS_SHOWN = 2


def timeline_lines(report: Report, width: int) -> list[str]:
    """The busy share and longest gaps of the GPU that is least busy. Gaps between counted kernels mislead."""
    sentences = []
    gpus = sorted((gpu for gpu in report.timeline if not gpu.is_serialized), key=lambda gpu: gpu.busy_percent)
    if gpus and gpus[0].gaps:
        idlest = gpus[0]
        text = f"{_timeline.gpu_label(idlest, report)} is busy {_timeline.busy(idlest)}"
        if gpus[1:]:
            text += f", the least of {len(gpus):,} GPUs; the most is {gpus[-1].busy_percent:.1f}%"
        gaps = "; ".join(map(_timeline.gap_text, idlest.gaps[:_GAPS_SHOWN]))
        sentences.append(f"{text}. Longest gaps: {gaps}.")
    sentences.append(_timeline.host_work(report))
    return [line for sentence in sentences for line in paragraph(sentence, width)]
