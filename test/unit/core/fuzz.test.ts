import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { isContainer, jsonIn } from "../../../src/core/loose-json.js";
import { readForeignFile } from "../../../src/formats/foreign-results/read-foreign-file.js";
import { readReturned } from "../../../src/targets/systems/read-returned.js";
import { readRequest, readResponse, resultsIn, withinCap } from "../../../src/targets/watching/wire.js";
import { crashOf, PARSERS, PIECES, SYSTEM_CALL } from "../../support/parsers.js";
import { DATA, HAS_DATA, PROJECT } from "../../support/paths.js";
import { recordingsIn } from "../../support/recordings.js";
import { tempFolder } from "../../support/temp-folder.js";

/** `EVALLENS_FUZZ=100` searches a hundred times as long. */
const RUNS = Number(process.env.EVALLENS_FUZZ ?? 1);
vi.setConfig({ testTimeout: 60_000 * RUNS });

async function expectNoCrash<Input>(inputs: fc.Arbitrary<Input>, runs: number, parse: (input: Input) => unknown) {
  const property = fc.asyncProperty(inputs, async (input) => {
    const crash = await crashOf(() => parse(input));
    expect(crash, crash).toBeUndefined();
  });
  await fc.assert(property, { seed: 7, numRuns: runs * RUNS, endOnFailure: true, includeErrorInReport: true });
}

describe.each(Object.entries(PARSERS))("the reader of %s", (_, parse) => {
  it("takes any text", () => {
    const folder = tempFolder();
    const piece = fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...PIECES) }, fc.string({ unit: "binary" }));
    return expectNoCrash(fc.string({ unit: piece, maxLength: 40, size: "max" }), 100, (text) => parse(text, folder));
  });

  it.each([
    ["[", "]"],
    ["(", ")"],
    ['{"total":', "}"],
    ["\\frac{", "}{2}"],
  ])("takes %s nested 10,000 deep", async (open, close) => {
    const text = `${open.repeat(10_000)}1${close.repeat(10_000)}`;
    expect(await crashOf(() => parse(text, tempFolder()))).toBeUndefined();
  });
});

// Quadratic work on a megabyte takes minutes, so the test's own timeout catches it.
it.each([
  ["a judge's scale", "1"],
  ["private values", "key="],
])("the reader of %s gets through a megabyte of %j", async (name, piece) => {
  expect(await crashOf(() => PARSERS[name]?.(piece.repeat(2 ** 20 / piece.length), ""))).toBeUndefined();
});

const JUNK = [undefined, null, 0, -1, 1e21, true, "", "x", [], [null], [[]], {}, { type: "text" }, { toString: 1 }];

/** Real text with a few of its JSON values replaced by values of another kind, and perhaps cut short. */
function damaged(text: string): fc.Arbitrary<string> {
  const change = fc.tuple(fc.nat(), fc.nat(), fc.constantFrom(...JUNK));
  return fc.noBias(fc.tuple(fc.array(change, { minLength: 1, maxLength: 3 }), fc.nat())).map(([changes, cut]) => {
    const lines = isContainer(jsonIn(text)) ? [text] : text.split("\n");
    for (const [line, place, junk] of changes) {
      const withJson = lines.flatMap((each, at) => (/[{[]/.test(each) ? at : []));
      const at = withJson[line % withJson.length] ?? 0;
      lines[at] = (lines[at] ?? "").replace(/[{[].*/s, (json) => {
        let [count, seen] = [0, 0];
        JSON.stringify(jsonIn(json), (_, value) => ++count && value);
        return JSON.stringify(jsonIn(json), (_, value) => (seen++ === place % count ? junk : value)) ?? json;
      });
    }
    const whole = lines.join("\n");
    return cut % 8 === 0 ? whole.slice(0, (cut >> 3) % whole.length) : whole;
  });
}

const textsIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(jsonl?|txt)$/.test(name))
    .map((name) => readFileSync(join(folder, name), "utf8").split("\n").slice(0, 60).join("\n"));

it("a damaged log is imported, or named as unread", () => {
  const folder = tempFolder();
  const logs = fc.constantFrom(...textsIn(join(PROJECT, "test/fixtures/logs"))).chain(damaged);
  return expectNoCrash(logs, 60, (text) => PARSERS["a log"]?.(text, folder));
});

it("a damaged result or stream of an SDK is read or refused", () => {
  const results = fc.constantFrom(...textsIn(join(PROJECT, "test/fixtures/sdk-results"))).chain(damaged);
  return expectNoCrash(fc.tuple(results, fc.boolean()), 400, ([text, isStream]) => {
    const events = text.split("\n").flatMap((line) => jsonIn(line) ?? []);
    return readReturned(isStream ? { $evallens: "events", events } : events, SYSTEM_CALL);
  });
});

describe.skipIf(!HAS_DATA)("with real data, damaged,", () => {
  const files = ["openai-chat", "openai-compatible", "openai-responses", "anthropic-messages", "gemini-generate"];
  const recorded = () => fc.constantFrom(...[...files, "bedrock-converse"].flatMap(recordingsIn));
  const requestTo = (path: string, body: string) => readRequest({ url: `http://localhost${path}`, headers: {}, body });

  it("a provider's reply or stream is read or refused", () => {
    const replies = recorded().chain((each) => fc.tuple(fc.constant(each), damaged(each.body)));
    return expectNoCrash(replies, 600, ([{ url_path, status, headers, body_encoding }, body]) => {
      const request = requestTo(url_path, '{"model":"m","messages":[],"contents":[]}');
      return request && readResponse(request, { status, headers }, Buffer.from(body, body_encoding));
    });
  });

  it("the same is read or refused when an app passes it on", () =>
    expectNoCrash(
      recorded().chain(({ body }) => damaged(body)),
      600,
      (body) => PARSERS["an app's body"]?.(body, ""),
    ));

  it("an app's request is read, or left alone", () => {
    const requests = recorded().chain((each) =>
      fc.tuple(fc.constant(each.url_path), damaged(JSON.stringify(each.request ?? {}))),
    );
    return expectNoCrash(requests, 600, ([path, body]) => {
      const request = requestTo(path, body);
      return request && [withinCap(request, 100), resultsIn(request)];
    });
  });

  it("another tool's results are read, or refused at a line", () => {
    const path = join(tempFolder(), "results.jsonl");
    const firstRows = textsIn(join(DATA, "pulze-evals/results")).map((text) => text.split("\n", 3).join("\n"));
    return expectNoCrash(fc.constantFrom(...firstRows).chain(damaged), 200, (text) => {
      writeFileSync(path, text);
      return readForeignFile({ path, id: "results", benchmark: "mmlu", subjects: [] });
    });
  });
});
