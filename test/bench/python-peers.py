"""Inspect or lm-eval, through its own Python API, on the rows of rows.jsonl.

python-peers.py TOOL ask URL AT_ONCE    asks a server, scores, and stores the tool's own log
python-peers.py TOOL score KIND         scores each row's recorded reply, and writes verdicts.json
"""

import json
import os
import resource
import sys
from pathlib import Path

ROWS = [json.loads(line) for line in Path("rows.jsonl").read_text(encoding="utf-8").split("\n") if line]
MODEL = "gpt-4o-mini"


def inspect(scorers, solver=None, **options):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample

    samples = [Sample(id=at + 1, input=row["question"], target=row["expected"]) for at, row in enumerate(ROWS)]
    task = Task(dataset=samples, scorer=scorers, **({"solver": solver} if solver else {}))
    [log] = eval(task, display="none", **options)
    if log.status != "success" or log.results.completed_samples != len(ROWS):
        sys.exit(f"Inspect did not finish: {log.error and log.error.message}")
    return log


def inspect_ask(url, at_once):
    from inspect_ai.scorer import match

    model = {"model": f"openai/{MODEL}", "model_base_url": url, "model_args": {"responses_api": False}}
    inspect(match(location="exact"), max_connections=int(at_once), **model)


def inspect_score(kind):
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import CORRECT, exact, includes, match
    from inspect_ai.solver import solver

    @solver
    def recorded():
        async def solve(state, generate):
            state.output = ModelOutput.from_content(MODEL, ROWS[state.sample_id - 1]["reply"])
            return state

        return solve

    scorers = {
        "number": {"match(numeric=True)": match(numeric=True)},
        "text": {"includes": includes(), 'match(location="any")': match(location="any"), "exact": exact()},
    }[kind]
    log = inspect(list(scorers.values()), recorded(), model="none", max_samples=64)
    by_row = [list(sample.scores.values()) for sample in sorted(log.samples, key=lambda sample: sample.id)]
    return {name: [scores[at].value == CORRECT for scores in by_row] for at, name in enumerate(scorers)}


def lm_eval(stock, **options):
    """Runs our rows with the filters and metrics of one of its own tasks."""
    import lm_eval
    import yaml
    from lm_eval.tasks import TaskManager

    theirs = yaml.safe_load((Path(lm_eval.__file__).parent / "tasks" / stock).read_text())
    task = {
        **{key: theirs[key] for key in ["output_type", "generation_kwargs", "filter_list", "metric_list"]},
        "task": "rows",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "rows.jsonl"}},
        "test_split": "test",
        "doc_to_text": "question",
        "doc_to_target": "expected",
    }
    # Indexing its thousands of other tasks would only add to its time.
    manager = TaskManager(include_defaults=False)
    return lm_eval.simple_evaluate(tasks=[task], task_manager=manager, log_samples=True, **options)["samples"]["rows"]


def lm_eval_ask(url, at_once):
    model_args = {"model": MODEL, "base_url": f"{url}/chat/completions", "num_concurrent": int(at_once)}
    stock = "mmlu/generative/_default_template_yaml"
    samples = lm_eval(stock, model="local-chat-completions", model_args=model_args, apply_chat_template=True)
    Path("samples.jsonl").write_text("\n".join(json.dumps(sample, default=str) for sample in samples))


def lm_eval_score(kind):
    from lm_eval.api.model import LM
    from lm_eval.tasks.squad_completion.task import contains_score

    class Recorded(LM):
        loglikelihood = loglikelihood_rolling = None

        def generate_until(self, requests):
            return [request.doc["reply"] for request in requests]

    verdicts = {}
    for stock in ["gsm8k/gsm8k.yaml"] if kind == "number" else ["triviaqa/default.yaml", "nq_open/nq_open.yaml"]:
        for sample in sorted(lm_eval(stock, model=Recorded()), key=lambda sample: sample["doc_id"]):
            name = f"{stock.split('/')[0]}'s {sample['filter'] if kind == 'number' else 'exact_match'}"
            verdicts.setdefault(name, []).append(bool(sample["exact_match"]))
    if kind == "text":
        verdicts["squad_completion's contains"] = [bool(contains_score(row["reply"], row["expected"])) for row in ROWS]
    return verdicts


def report_usage():
    """In the form of Node's process.resourceUsage(), as usage.cjs writes it."""
    with open(os.environ["BENCH_USAGE"], "a") as log:
        for who in [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN]:
            used = resource.getrusage(who)
            times = {"userCPUTime": used.ru_utime * 1e6, "systemCPUTime": used.ru_stime * 1e6}
            # A child is a short-lived fork, whose peak is its parent's own memory.
            peak = used.ru_maxrss / (1024 if sys.platform == "darwin" else 1) if who == resource.RUSAGE_SELF else 0
            print(json.dumps({**times, "maxRSS": peak}), file=log)


tool, action, *given = sys.argv[1:]
actions = {"Inspect": [inspect_ask, inspect_score], "lm-eval": [lm_eval_ask, lm_eval_score]}[tool]
Path("verdicts.json").write_text(json.dumps(actions[action == "score"](*given)))
report_usage()
