"""A whole study: the baseline, the steps, the checks and the final tracker."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ablation.report.build import build_report
from ablation.study import checks, folder
from ablation.study.comparison import results_of
from ablation.study.evidence import overall_verdict
from ablation.study.plan import Plan
from ablation.study.records import StepRecord, StudyRecord
from ablation.study.search import Arm, Entry, Runs
from ablation.study.walk import Walk, tuned_or_fail


class Study:
    """`announce` is told what is in hand, and `show` is given each step as it ends."""

    def __init__(
        self,
        plan: Plan,
        out: Path,
        runner: Runs,
        announce: Callable[[str], None] = lambda label: None,
        show: Callable[[StepRecord, StudyRecord], None] = lambda step, record: None,
    ) -> None:
        self.plan, self.out, self.announce, self.show = plan, out, announce, show
        self.settings = plan.protocol.settings
        self.search = plan.search(runner)
        self.record = folder.first_record(plan)
        self.log = folder.TrialLog()

    def run(self) -> StudyRecord:
        (self.out / folder.REPORT).unlink(missing_ok=True)  # It would tell of an earlier run.
        folder.write_config(self.out, self.plan)
        try:
            baseline = self._baseline()
            final, promotions = self._steps(baseline)
            self._conclude(baseline, final, promotions)
            self._other_orders(baseline)
        except BaseException as error:
            self.record["state"] = "failed" if isinstance(error, Exception) else "stopped"
            with suppress(OSError):  # A full disk must not hide what went wrong first.
                self._save()
            raise
        self.record["state"] = "finished"
        self._save()
        build_report(self.out)
        return self.record

    def _baseline(self) -> Arm:
        self._begin("Baseline")
        found = tuned_or_fail(self.search, Entry(self.plan.first), "the first tracker")
        self.log.add("baseline", self.settings.start or "baseline", found)
        datasets = self.plan.datasets
        self.record["data"] = {
            n: folder.dataset_info(datasets[n], found.tuned[n]) for n in datasets
        }
        self.record["baseline"] = results_of(found.tuned, datasets)
        return found.tuned

    def _steps(self, baseline: Arm) -> tuple[Arm, list[checks.Promotion]]:
        protocol = self.plan.protocol
        walk = Walk(
            self.search,
            baseline,
            self.settings.rule,
            follow_paper=self.settings.path == "paper",
            on_paper_path=self.settings.start is None and not protocol.overrides,
            provide=self.plan.source.provide,
        )
        promotions: list[checks.Promotion] = []
        for number, step in enumerate(protocol.steps, 1):
            self._begin(f"Step {number}/{len(protocol.steps)} {step.name}")
            taken = walk.take(step)
            for row in taken.rows:
                self.log.add(step.name, row.variant.name, row.found)
            promotions += filter(None, [checks.Promotion.of(taken)])
            self.record["steps"].append(taken.record)
            self.show(taken.record, self.record)
        return walk.tracker, promotions

    def _conclude(self, baseline: Arm, final: Arm, promotions: list[checks.Promotion]) -> None:
        record, datasets = self.record, self.plan.datasets
        self._begin("Final tracker")
        online = checks.without_post_processing(self.search, final)
        record["final_online"] = results_of({**online}, datasets, baseline, len(datasets))
        record["final"] = results_of({**final}, datasets, baseline, len(datasets))
        record["final_verdict"] = overall_verdict(record["final"].values())
        record["provenance"]["trackeval"] = {
            name: folder.write_final(self.out, dataset, final[name], self.plan.views[name])
            for name, dataset in datasets.items()
        }
        if self.settings.removals and promotions:
            self._begin("Removal checks")
            for removal, found in checks.removals(self.search, promotions, final, online):
                self.log.add(f"without {removal['step']}", removal["variant"], found)
                record["removals"].append(removal)

    def _other_orders(self, baseline: Arm) -> None:
        orders = self.plan.orders
        for number, order in enumerate(orders, 1):
            self._begin(f"Other order {number}/{len(orders)}")
            walk = Walk(self.search, baseline, self.settings.rule)
            self.record["orders"].append(checks.walk_again(walk, order, self.record["steps"]))

    def _begin(self, part: str) -> None:
        """study.json always has the parts before the one in hand."""
        folder.write_record(self.out, self.record)
        self.announce(part)

    def _save(self) -> None:
        self.log.write(self.out, self.record["simulated"])
        folder.write_record(self.out, self.record)
