import { describe, expect, it } from "vitest";
import { Secrets } from "../../../src/core/secrets.js";
import { sampleAcrossSubjects } from "../../../src/core/select-cases.js";
import {
  formatCost,
  formatCostPerThousand,
  formatMeasured,
  formatPercent,
  formatUsd,
  quote,
} from "../../../src/core/wording.js";
import { runId } from "../../../src/store/names.js";

describe("figures as they are shown", () => {
  it("never rounds a rate to perfect or to nothing", () => {
    expect([1, 0.99999, 0.00001, 0].map(formatPercent)).toEqual(["100.0%", "99.9%", "0.1%", "0.0%"]);
  });

  it("never shows a small or unknown cost as zero", () => {
    expect([0, 0.000042, 0.0314, 12.5, null].map(formatUsd)).toEqual([
      "$0",
      "$0.000042",
      "$0.031",
      "$12.50",
      "unknown",
    ]);
    expect(formatMeasured({ sum: 0, known: 0, unknown: 3 }, formatUsd)).toBe("unknown");
    expect(formatMeasured({ sum: 2, known: 2, unknown: 1 }, formatUsd)).toBe("at least $2.00 (1 unknown)");
  });
});

it("samples each subject in proportion, and the same cases every time", () => {
  const sizes = { big: 600, middle: 300, small: 100 };
  const items = Object.entries(sizes).flatMap(([subject, size]) =>
    Array.from({ length: size }, (_, at) => ({ subject, at })),
  );
  const sample = sampleAcrossSubjects(items, 20);
  expect(Object.keys(sizes).map((name) => sample.filter(({ subject }) => subject === name).length)).toEqual([12, 6, 2]);
  expect(sampleAcrossSubjects(items, 20)).toEqual(sample);
  expect(Math.max(...sample.map(({ at }) => at))).toBeGreaterThan(100);
});

it("masks a secret however a message spells it, and leaves placeholders alone", () => {
  const secrets = new Secrets();
  for (const value of ['to"ken/+123', "ollama"]) secrets.add(value);
  expect(secrets.redact({ said: ['to"ken/+123', 'to\\"ken/+123', "to%22ken%2F%2B123 via ollama"] })).toEqual({
    said: ["[redacted]", "[redacted]", "[redacted] via ollama"],
  });
});

describe("file names", () => {
  const idOf = (model: string, name = "a.eval.json") =>
    runId(
      { suite: { kind: "file", name }, model, template: "default", rater: null, scope: { kind: "full" }, settings: {} },
      new Date(0),
    );
  const awkward = [
    "lab/tiny:1b",
    "lab_tiny_1b",
    "lab:tiny/1b",
    "../up",
    "CON",
    "nul.txt",
    'a<b>"c|?*',
    "模型",
    "型模",
    "x".repeat(400),
  ];

  it("differ for different models and suites", () => {
    expect(new Set(awkward.map((model) => idOf(model))).size).toBe(awkward.length);
    const suites = ["a.eval.json", "a.eval.yaml", "a/b.eval.json", "a_b.eval.json"];
    expect(new Set(suites.map((name) => idOf("m", name))).size).toBe(suites.length);
  });

  it.each(awkward)("are legal on Windows for %j", (name) => {
    const parts = idOf(name, name).split("/");
    expect(parts).toHaveLength(2);
    for (const part of parts) {
      expect(part).toMatch(/^\w[\w.-]{0,140}[\w-]$/);
      expect(part).not.toMatch(/^(con|nul)(\.|$)/i);
    }
  });
});

it("a reason shows the quotes of a text as they are, and keeps to one line", () => {
  expect(quote('{"a": "b"}\nHe said "no"')).toBe(String.raw`"{"a": "b"}\nHe said "no""`);
  expect(quote("C:\\")).toBe(String.raw`"C:\\"`);
});

it("a total under a hundredth of a cent has no row of zeros, while a lower bound and a rate keep their digits", () => {
  const totals = [0, 0.000009, 0.0000999, 0.0001, 0.5].map((sum) => formatCost({ sum, known: 2, unknown: 0 }));
  expect(totals).toEqual(["$0", "<$0.0001", "<$0.0001", "$0.00010", "$0.50"]);
  expect(formatCost({ sum: 0.000009, known: 2, unknown: 1 })).toBe("at least $0.0000090 (1 unknown)");
  expect(formatCost({ sum: 0, known: 0, unknown: 1 })).toBe("unknown");
  expect(formatCostPerThousand(9e-9)).toBe("$0.0000090");
});
