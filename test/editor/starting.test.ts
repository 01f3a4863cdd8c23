import { describe, expect, test } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { eventually, listing, mockModel, sharedEditor, suiteOf } from "../support/editor-journey.js";
import { apiError } from "../support/mock-server.js";

describe.skipIf(!HAS_EDITOR)("starting", () => {
  // The endpoint is saved in the user's settings, which other journeys must not see.
  const editor = sharedEditor({ settings: { "evallens.baseUrl": "" } });

  test("an endpoint is set in place, a refused key is mended from the picker, and a table's row runs at the cursor", async () => {
    let key = "first-key";
    const model = await mockModel(({ path, headers, body }) => {
      if (headers.authorization !== `Bearer ${key}`) return apiError(401, { message: "Who?" });
      if (path === "/v1/models") return listing("tiny");
      return body.model ? "yes" : apiError(400, { message: "Give a model." });
    });
    const table = "prompt,contains\nOne,yes\nTwo,yes\nThree,yes\n";
    const { window } = await editor.start({ "rows.eval.csv": table }, "rows.eval.csv");
    await window.lens(/default/).click();
    await window.pick(/Set an OpenAI-compatible endpoint/);
    await window.type("The endpoint's address", new URL(model.url).host);
    await window.type("The API key for", "wrong");
    await window.type("refuses this key", key);
    await window.pick("tiny");

    key = "second-key";
    await window.lens(/^tiny/).click();
    await window.page.getByText("It answered 401. Check the key that the editor keeps").waitFor();
    await window.screenshots("picker-401");
    await window.pick(/No models from 127/);
    await window.type("API key for", key);
    await window.pick("tiny");

    expect(await window.lens("Run").count()).toBe(0);
    await window.code("Two").click();
    await window.lens("Run").click();
    await window.lens(/Passed/).waitFor();
    expect(model.requests.flatMap(({ prompt }) => prompt || [])).toEqual(["Two"]);
    await eventually(() => window.gutter()).toEqual(
      ["run", "passed", "run"].map((icon) => expect.stringContaining(icon)),
    );
    await eventually(() => window.lens("Run").count()).toBe(1);
  });

  test("an endpoint that is saved with no key does not get OpenAI's", async () => {
    const model = await mockModel(({ path }) => (path === "/v1/models" ? listing("tiny") : "yes"));
    const openai = await mockModel(() => listing());
    const env = `OPENAI_API_KEY=sk-Kept0123456789\nOPENAI_BASE_URL=${openai.url}\n`;
    const { window } = await editor.start({ "a.eval.json": suiteOf(1), ".env": env }, "a.eval.json");
    await window.lens(/default/).click();
    await window.pick(/Set an OpenAI-compatible endpoint/);
    await window.type("The endpoint's address", model.url);
    await window.type("The API key for", "");
    await window.pick("tiny");
    await window.lens(/^tiny/).waitFor();
    await window.lens("Run").click();
    await window.lens(/Passed/).waitFor();
    expect(model.requests.at(-1)?.prompt).toBe("Say 0");
    expect(JSON.stringify(model.requests.map(({ headers }) => headers))).not.toContain("sk-Kept");
  });
});
