"""A check as JUnit XML: a test case for each kernel, and one for each problem that concerns none."""

from xml.etree import ElementTree

from rocprofpy.analysis._check_result import CheckResult, Problem
from rocprofpy.textfiles._printable import printable
from rocprofpy.views._changes import worsenings

_SUITE = "rocprofpy check"


def junit_xml(result: CheckResult) -> str:
    cases: dict[str, list[Problem]] = {kernel: [] for kernel in result.checks}
    for problem in result.problems:
        cases.setdefault(problem.kernel or problem.message, []).append(problem)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=_SUITE)
    for name, problems in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname=_SUITE, name=printable(name))
        if problems:
            is_error = any(problem.status == "unchecked" for problem in problems)
            messages = [printable(problem.message) for problem in problems]
            outcome = ElementTree.SubElement(case, "error" if is_error else "failure", message=messages[0])
            worse = result.comparison.worse_lines.get(name, ()) if result.comparison else ()
            outcome.text = "\n".join(
                [*messages, *(printable(": ".join(filter(None, own))) for own in worsenings(worse))]
            )
    for element in root, suite:
        element.set("tests", str(len(cases)))
        element.set("failures", str(len(suite.findall("*/failure"))))
        element.set("errors", str(len(suite.findall("*/error"))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
