import { expect, test } from "vitest";
import { readCall } from "../../../src/formats/logs/read-call.js";

test("a row's index under an empty key is no system prompt", () => {
  expect(readCall({ "": 7, prompt: "Hi there", response: "Hello" })?.messages).toEqual([
    { role: "user", content: "Hi there" },
    { role: "assistant", content: "Hello" },
  ]);
});
