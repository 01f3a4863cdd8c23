import { expect, it } from "vitest";
import { hashCase, hashOf, hashRequest } from "../../../src/core/hash.js";
import { requestFor } from "../../../src/core/run/job.js";
import type { Case } from "../../../src/core/suite.js";

const plain: Case = { id: "1", input: "Hi" };
const withObject: Case = { ...plain, inputs: { question: "Hi", user: 7 } };

it("sends an input that is an object to systems alone", () => {
  const hashFor = (testCase: Case, kind: "model" | "system") =>
    hashRequest({ identity: "a" }, requestFor(testCase, { kind }), 0);
  expect(requestFor(withObject, { kind: "system" }).inputs).toEqual(withObject.inputs);
  expect(hashFor(withObject, "model")).toBe(hashFor(plain, "model"));
  expect(hashFor(plain, "system")).toBe(hashOf(["a", { messages: [{ role: "user", content: "Hi" }] }, 0], 32));
});

it("counts such an input as part of its case, and keeps the stored hash of a case without one", () => {
  expect(hashCase(withObject).case_hash).not.toBe(hashCase(plain).case_hash);
  expect(hashCase(plain).case_hash).toBe(hashOf([["Hi", null], null, null, null, null]));
});
