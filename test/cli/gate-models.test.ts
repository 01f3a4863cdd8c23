import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { GateReports } from "../../src/report/gate-outline.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { PROJECT } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { resultFiles } from "../support/stored-results.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

const BASELINE = "a.eval.json.baseline.json";
const GATE = `gate ${BASELINE} a.eval.json`;

/** A baseline of `strong`, which passes all four cases, and of `weak`, which passes two, until `passes` is changed. */
async function withTwoModels(file: object = { models: ["strong", "weak"] }) {
  const passes: Record<string, number> = { strong: 4, weak: 2 };
  const { root, cli } = await modelWorkspace(
    ({ body, prompt }) => (Number(prompt.at(-1)) <= (passes[body.model ?? ""] ?? 4) ? "ok" : "no"),
    {},
  );
  const edit = (keys: object) => writeFiles(root, { "a.eval.json": { ...keys, test_cases: numberedCases(4) } });
  edit(file);
  await cli("run a.eval.json --model strong --model weak");
  expect((await cli("baseline a.eval.json")).stdout).toMatch(/strong.*, 4 of 4 passed.*weak.*, 2 of 4|weak.*strong/s);
  const gate = async (flags = "") => {
    const { code, stdout } = await cli(`${GATE} --json ${flags}`.trim());
    const report = JSON.parse(stdout);
    const { gates = [report], ungated = [] } = report as Partial<GateReports>;
    const pairs = gates.map(({ baseline, candidate, verdict }) => `${baseline.model} → ${candidate.model}: ${verdict}`);
    return [code, ...pairs.sort(), ...ungated.map(({ model }) => `${model}: ungated`)];
  };
  return { root, cli, passes, edit, gate, saved: () => readFileSync(join(root, BASELINE), "utf8") };
}

it("gates each model against its own baseline, with one verdict in every format", async () => {
  const { root, cli, passes, gate, saved } = await withTwoModels();
  const first = saved();
  await cli("run a.eval.json");
  expect(await gate()).toEqual([0, "strong → strong: pass", "weak → weak: pass"]);
  await cli("baseline a.eval.json");
  expect(saved()).toBe(first);

  passes.strong = 3;
  await cli("run a.eval.json");
  const { code, stdout } = await cli(`${GATE} -o gate.xml`);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Gate failed: 1 of 2 passed\n.*strong: contains dropped by 0.25.*\n.*weak: Passed.\n$/);
  expect(stdout).not.toContain("Gate passed");
  const xml = readFileSync(join(root, "gate.xml"), "utf8");
  expect(xml).toContain('<testsuites name="EvalLens" tests="5" failures="3" errors="0">');
  expect(xml.match(/<testsuite /g)).toHaveLength(2);
  expect((await cli(`${GATE} -f markdown`)).stdout).toMatch(/^# ❌ Gate failed: 1 of 2 passed/);
  expect(JSON.parse((await cli(`${GATE} --json`)).stdout)).toMatchObject({ ok: false, verdict: "fail" });
  expect(await gate("--model weak")).toEqual([0, "weak → weak: pass"]);
  expect(await gate("--model weak --model strong")).toEqual([0, "weak → strong: pass"]);
});

it("replaces only the baseline of the model that is named", async () => {
  const { cli, passes, gate } = await withTwoModels();
  Object.assign(passes, { strong: 3, weak: 1 });
  await cli("run a.eval.json");
  expect((await cli("baseline a.eval.json --model weak")).stdout).toContain("Kept as they were: strong.");
  expect(await gate()).toEqual([1, "strong → strong: fail", "weak → weak: pass"]);
});

it("gates each prompt against its own baseline", async () => {
  const prompts = ["short", "long"].map((label) => ({ label, system_prompt: `Be ${label}.` }));
  const { cli, passes, gate } = await withTwoModels({ models: ["strong", "weak"], prompts });
  passes.weak = 1;
  await cli("run a.eval.json");
  expect(await gate()).toEqual([1, ...Array(2).fill("strong → strong: pass"), ...Array(2).fill("weak → weak: fail")]);
  expect(await gate("--template long")).toEqual([1, "strong → strong: pass", "weak → weak: fail"]);
});

it("does not overlook a model's failing run because another model ran after it", async () => {
  const { cli, passes, gate } = await withTwoModels({});
  passes.weak = 1;
  await cli("run a.eval.json --model weak");
  await cli("run a.eval.json --model strong");
  expect(await gate()).toEqual([1, "strong → strong: pass", "weak → weak: fail"]);
});

it("does not pass while a model of the baseline has only a stale run, or none", async () => {
  const { root, cli, edit, gate } = await withTwoModels();
  edit({ models: ["strong", "weak"], defaults: { system_prompt: "Be brief." } });
  await cli("run a.eval.json --model strong");
  expect(await gate()).toEqual([3, "strong → strong: pass", "weak: ungated"]);
  for (const path of resultFiles(root, "*/weak_*")) rmSync(path);
  expect((await cli(`${GATE} -f junit`)).stdout).toContain('failures="0" errors="1"');
  expect((await cli("baseline a.eval.json")).stdout).toContain("Kept as they were: weak.");
});

it("gates a model against the one that it replaced, which the next baseline drops", async () => {
  const { cli, passes, edit, gate, saved } = await withTwoModels();
  passes.next = 1;
  edit({ models: ["strong", "next"], defaults: { system_prompt: "Be brief." } });
  await cli("run a.eval.json");
  expect(await gate()).toEqual([1, "strong → strong: pass", "weak → next: fail"]);
  expect((await cli("baseline a.eval.json")).stdout).toContain("Removed, for lack of a current run: weak.");
  expect(saved()).not.toContain('"weak"');
  expect(await gate()).toEqual([0, "next → next: pass", "strong → strong: pass"]);
});

it("shows a model that was switched from when it fails, and none that was only tried", async () => {
  const { root, cli, passes, gate } = await withTwoModels({});
  rmSync(join(root, BASELINE));
  await cli("baseline a.eval.json --model strong");
  await cli("run a.eval.json --model next");
  expect(await gate()).toEqual([0, "strong → next: pass"]);
  await cli("run a.eval.json --model weak");
  expect(await gate()).toEqual([1, "strong → weak: fail"]);
  await cli("run a.eval.json --model strong");
  expect(await gate()).toEqual([0, "strong → strong: pass"]);
  passes.strong = 0;
  await cli("run a.eval.json --model strong");
  await cli("run a.eval.json --model next");
  expect(await gate()).toEqual([1, "strong → next: pass", "strong → strong: fail"]);
});

it("says how old the run of a command or an endpoint is, and not that of a model", async () => {
  const { root, cli, server } = await modelWorkspace(() => "ok", { "bot.js": 'console.log("ok")' });
  const models = ["tiny", "exec:node bot.js", `${server.origin}/bot`];
  writeFiles(root, { "a.eval.json": { models, test_cases: numberedCases(1) } });
  await cli("run a.eval.json");
  await cli("baseline a.eval.json");
  const then = new Date(Date.now() - 3.5 * 86_400_000).toISOString();
  for (const path of resultFiles(root, "**/*.run.json")) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), started_at: then }));
  }
  const { stdout } = await cli(GATE);
  const kinds = [...stdout.matchAll(/run is 3 days old.* its (\w+) depends/g)].map(([, kind]) => kind);
  expect(kinds.sort()).toEqual(["command", "endpoint"]);
});

it("adds a model to a baseline of version 0.1, and leaves every line of its own", async () => {
  const root = tempFolder();
  cpSync(join(PROJECT, "test/fixtures/results-0.1.0"), root, { recursive: true });
  const path = join(root, "support.eval.yaml.baseline.json");
  const before = readFileSync(path, "utf8").replaceAll("\r", "");
  const cli = (args: string) => runCli(root, args.split(" "));
  const { runs } = JSON.parse((await cli(`report ${resultFiles(root, "support*/small*Z.jsonl")[0]} --json`)).stdout);
  writeFiles(root, { "large.json": { ...runs[0], model: "large" } });
  expect((await cli("baseline large.json")).stdout).toContain("Kept as they were: small.");
  expect(readFileSync(path, "utf8")).toContain(before.split("\n").slice(2, -2).join("\n"));
  for (const [candidate, model] of [
    ["large.json", "large"],
    ["support.eval.yaml --model small", "small"],
  ]) {
    const { stdout } = await cli(`gate support.eval.yaml.baseline.json ${candidate} --json`);
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, baseline: { model }, edited: [] });
  }
});
