"""An outcome as JUnit XML, which CI systems show as tests."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gpuenv.certify.outcome import Outcome

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(outcome: Outcome) -> str:
    """Return an outcome as JUnit XML, with one test case for the audit and one for each workload and import."""
    suite = Element("testsuite", name=outcome.image)
    SubElement(SubElement(suite, "properties"), "property", name="status", value=outcome.status)
    case = SubElement(suite, "testcase", classname="gpuenv", name="audit")
    if outcome.audit_errors:
        SubElement(case, "failure", message=outcome.audit_errors[0]).text = "\n".join(outcome.audit_errors)
    for workload in outcome.workloads:
        name, seconds = f"{workload.name}[{workload.device}]", str(workload.seconds or 0)
        case = SubElement(suite, "testcase", classname=workload.framework, name=name, time=seconds)
        if workload.outcome == "failed":
            SubElement(case, "failure", message=workload.message or "", type=workload.cause or "unknown")
        elif workload.outcome == "skipped":
            SubElement(case, "skipped", message=workload.message or "")
    for result in outcome.imports:
        case = SubElement(suite, "testcase", classname="imports", name=result.name)
        if result.outcome == "failed":
            SubElement(case, "failure", message=result.message or "", type="python-deps").text = result.fix
        elif result.outcome != "passed":
            SubElement(case, "skipped", message=f"{result.outcome}: {result.message}")
    for count, tag in {"tests": "testcase", "failures": "failure", "skipped": "skipped"}.items():
        suite.set(count, str(len(suite.findall(f".//{tag}"))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_IN_XML.sub("", tostring(root, encoding="unicode")) + "\n"
