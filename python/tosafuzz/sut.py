"""The oracle, or a target, as a system under test for Arm's runner.

tosa_verif_run_tests -r -t tests --sut-module tosafuzz.sut [--sut-module-args tosafuzz.sut:TARGET]
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from tosa_tools.runner.tosa_test_runner import TosaTestRunner

from ._errors import Error, InvalidGraph, Unpredictable, Unsupported
from ._program import command

_Graph = TosaTestRunner.TosaGraphResult


class TosaSUTRunner(TosaTestRunner):  # type: ignore[misc]
    """A test that the system refuses as unsupported counts as skipped."""

    default_target: str | None = None

    def __init__(self, args: Any, runnerArgs: list[str], testDirPath: Path) -> None:
        super().__init__(args, runnerArgs, testDirPath)
        self._target = runnerArgs[-1] if runnerArgs else self.default_target
        self._refused = False

    def runTestGraph(self) -> tuple[Any, str | None]:
        try:
            if self._target and self.testDesc["expected_failure"]:
                return self._offer_invalid_graph(self._target)
            with tempfile.TemporaryDirectory(prefix="tosafuzz-") as folder:
                return self._compute(Path(folder))
        except InvalidGraph as error:
            return _Graph.TOSA_ERROR, str(error)
        except Unpredictable as error:
            return _Graph.TOSA_UNPREDICTABLE, str(error)
        except Error as error:
            self._refused = isinstance(error, Unsupported)
            return _Graph.OTHER_ERROR, str(error)

    def testResult(self, tosaGraphResult: Any, graphMessage: str | None = None) -> tuple[Any, str | None]:
        if self._refused:
            return TosaTestRunner.Result.SKIPPED, graphMessage
        result, message = super().testResult(tosaGraphResult, graphMessage)
        return result, message

    def _compute(self, folder: Path) -> tuple[Any, str | None]:
        description = self.descFilePath.absolute()
        if self._target:
            report = command(["check", description, f"--target={self._target}", "--out", folder])
            if report["kind"] == "skipped":
                raise Unsupported(report["detail"] or report["reason"])
            # Wrong values are for Arm's checker to find.
            if report["kind"] not in ("agreed", "wrong_result"):
                return _Graph.OTHER_ERROR, f"{report['kind']}: {report['detail']}"
        else:
            command(
                ["run", description, f"--level={'none' if self.args.tosa_level == 'NONE' else '8k'}", "--out", folder]
            )
        for index, name in enumerate(self.testDesc["ofm_file"]):
            result = self.testDirPath / name
            if not result.resolve().is_relative_to(self.testDirPath.resolve()):
                return _Graph.OTHER_ERROR, f"the output file {name} lies outside the test's folder"
            shutil.copyfile(folder / f"output{index}.npy", result)
        return _Graph.TOSA_VALID, None

    def _offer_invalid_graph(self, target: str) -> tuple[Any, str | None]:
        """`check` would stop at the oracle's verdict, and say nothing of the target."""
        report = command(["replay", self.descFilePath.absolute(), f"--target={target}"])
        (case,) = report["results"]
        if case["outcome"] == "skipped":
            raise Unsupported(case["detail"] or case["reason"])
        verdicts = {"agreed": _Graph.TOSA_ERROR, "accepted_invalid": _Graph.TOSA_VALID}
        return verdicts.get(case["outcome"], _Graph.OTHER_ERROR), case["detail"]
