"""Ends a run of tests with the lines of their failures, and a count. testing.rs reads both.

pytest loads this as a plugin. As a program it runs unittest: `runcode_tests.py unittest FILE [NAME]... [OPTION]...`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

MAX_FAILURES = 200
MAX_MESSAGE = 500
HERE = os.path.dirname(os.path.abspath(__file__))

fragment = __import__("runcode_fragment")
with open(os.path.join(HERE, "runcode_job"), encoding="utf-8", newline="") as _job:
    NAME, FILE, FOLDER = _job.read().split("\x1f")

counts = {"failed": 0, "passed": 0, "skipped": 0}
failures: list[tuple[int, str]] = []


def is_ours(path: Any) -> bool:
    return bool(path) and os.path.realpath(path) == os.path.realpath(FILE)


def line_of(error: BaseException) -> int | None:
    """The innermost line of the buffer that an error passed through."""
    if isinstance(error, SyntaxError) and is_ours(error.filename):
        return error.lineno
    line, entry = None, error.__traceback__
    while entry:
        if is_ours(entry.tb_frame.f_code.co_filename):
            line = entry.tb_lineno
        entry = entry.tb_next
    return line


def message_of(error: BaseException) -> str:
    try:
        text = str(error).strip().partition("\n")[0]
    except Exception:
        text = ""
    kind = type(error).__name__
    return text if text.startswith("assert ") else f"{kind}: {text}" if text else kind


def print_report() -> None:
    lines = [f"{NAME}:{line}: {message[:MAX_MESSAGE]}" for line, message in dict.fromkeys(failures)]
    if lines:
        print("\nFailures by line:", *lines[:MAX_FAILURES], sep="\n", file=sys.__stdout__)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    print(f"\nTests: {tally or 'no tests'}", file=sys.__stdout__, flush=True)


def enter_project() -> str:
    """Moves down to the project of the file, as in a monorepo, and gives the folder from before."""
    cwd = os.getcwd()
    project = fragment.project_folder(FOLDER)
    if project and os.path.realpath(project).startswith(cwd + os.sep):
        os.chdir(project)
        os.environ["PWD"] = project
    return cwd


class Pytest:
    """The hooks that follow a session. With xdist, only reports reach the process that prints."""

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            counts["failed"] += 1
            line, message = getattr(report, "runcode_failure", None) or (None, str(report.longrepr).strip())
            path, start, test = report.location
            if not line and start is not None and os.path.basename(path) == os.path.basename(FILE):
                line = start + 1
            failures.append((line or 1, f"{test}: {message}".partition("\n")[0]))
        elif report.skipped and not hasattr(report, "wasxfail"):
            counts["skipped"] += 1
        elif report.when == "call":
            counts["passed"] += 1

    def pytest_collectreport(self, report: Any) -> None:
        counts["skipped"] += report.skipped
        if report.failed:
            re, text = fragment.standard("re"), str(report.longrepr).strip()
            lines = re.findall(re.escape(os.path.basename(FILE)) + r'(?::|", line )(\d+)', text)
            messages = re.findall(r"^E   (\S.*)", text, re.MULTILINE)
            failures.append((int(lines[-1]) if lines else 1, messages[-1] if messages else text.partition("\n")[0]))

    def pytest_unconfigure(self, config: Any) -> None:
        if not hasattr(config, "workerinput"):
            print_report()


if __name__ != "__main__":
    pytest = __import__("pytest")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Any:
        fragment.add_sources(FOLDER, enter_project())
        if os.path.dirname(FILE) == HERE:
            sys.path.append(FOLDER)
        # A project's minimum of coverage is meant for all of its tests together.
        options, given = early_config.known_args_namespace, early_config.invocation_params.args
        if getattr(options, "cov_source", None) and not any(str(word).startswith("--cov") for word in given):
            options.cov_source = []
            args.append("--cov-reset" if hasattr(options, "cov_reset") else "--no-cov")
        yield

    def pytest_configure(config: Any) -> None:
        config.pluginmanager.register(Pytest())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(call: Any) -> Any:
        report = (yield).get_result()
        if report.failed and call.excinfo:
            error = call.excinfo.value
            message = getattr(report.longrepr, "errorstring", None) or message_of(error)
            report.runcode_failure = (line_of(error), message)


def import_file() -> ModuleType:
    """Imports the buffer's file under the name that it has in its package."""
    util = fragment.standard("importlib.util").util
    with open(FILE, encoding="utf-8", errors="replace") as file:
        text = file.read()
    namespace: dict[str, Any] = {"__name__": "", "__file__": FILE}
    fragment.enter_project(namespace, FOLDER, enter_project(), os.path.dirname(FILE) != HERE, text)
    fragment.copies.by_name = False
    package, name = namespace["__package__"], os.path.splitext(os.path.basename(FILE))[0]
    if package:
        __import__(package)
        name = package if name == "__init__" else f"{package}.{name}"
    if is_ours(getattr(sys.modules.get(name), "__file__", None)):
        return sys.modules[name]
    spec = util.spec_from_file_location(name, FILE)
    module = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run_unittest(words: list[str]) -> bool:
    import unittest

    class Result(unittest.TextTestResult):
        def note(self, test: Any, error: BaseException | None) -> None:
            method = getattr(test, "_testMethodName", "")
            code = getattr(getattr(test, method, None), "__code__", None)
            start = code.co_firstlineno if code and is_ours(code.co_filename) else 1
            message = message_of(error) if error else "it was expected to fail"
            failures.append(((error and line_of(error)) or start, f"{method or test}: {message}"))
            counts["failed"] += 1

        def addError(self, test: Any, err: Any) -> None:
            self.note(test, err[1])
            super().addError(test, err)

        def addFailure(self, test: Any, err: Any) -> None:
            self.note(test, err[1])
            super().addFailure(test, err)

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                self.note(test, err[1])
            super().addSubTest(test, subtest, err)

        def addUnexpectedSuccess(self, test: Any) -> None:
            self.note(test, None)
            super().addUnexpectedSuccess(test)

        def addSuccess(self, test: Any) -> None:
            counts["passed"] += 1
            super().addSuccess(test)

    class Runner(unittest.TextTestRunner):
        resultclass: Any = Result

    try:
        module = import_file()
    except unittest.SkipTest as reason:
        print(f"Skipped: {reason}", file=sys.stderr)
        counts["skipped"] += 1
        return False
    except Exception as error:
        failures.append((line_of(error) or 1, message_of(error)))
        fragment.print_error(error)
        return False
    result = unittest.main(module, argv=["unittest", *words], testRunner=Runner, exit=False).result
    counts["passed"] += len(result.expectedFailures)
    counts["skipped"] += len(result.skipped)
    return result.wasSuccessful() and counts["passed"] > 0


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(HERE)]
    passed = run_unittest(sys.argv[3:])
    print_report()
    sys.exit(0 if passed else 1)
