import { describe, expect, it } from "vitest";
import { HAS_EDITOR } from "../support/editor.js";
import { listing, mockModel, sharedEditor } from "../support/editor-journey.js";
import { runCli } from "../support/run-cli.js";
import { writeFiles } from "../support/temp-folder.js";

const TOPICS = ["a late parcel", "a refund", "a broken lamp", "a gift card", "a new address", "a wrong size"];

/** The shop's model is warm when told to be, but not about refunds. Judges like warmth, and `strict` likes nothing. */
const shop = () =>
  mockModel(({ method, prompt, body: { model, messages } }) => {
    if (method === "GET") return listing("kind", "fair", "strict");
    const warm = "I am sorry to hear that. Send me your order number and I will put it right today.";
    if (model === "shop-model")
      return messages?.[0]?.content.includes("warm") !== prompt.includes("refund") ? warm : "See the FAQ.";
    const [, a, b] = prompt.split(/<REPLY_[AB]>/);
    if (b === undefined) {
      const pass = model !== "strict" && prompt.includes("sorry");
      return JSON.stringify({
        reason: pass ? "It apologises and offers help." : "It never thanks the customer.",
        pass,
      });
    }
    const winner = a?.includes("sorry") || prompt.includes("gift") ? "A" : "B";
    return JSON.stringify({ reason: `${winner} offers a next step.`, winner });
  });

const suite = (system_prompt: string, criteria: object) => ({
  defaults: { system_prompt, criteria },
  test_cases: TOPICS.map((topic) => ({ name: topic, prompt: `I need help with ${topic}.` })),
});

describe.skipIf(!HAS_EDITOR)("judges", () => {
  const editor = sharedEditor();

  it("picks a panel and shows each member's vote, then asks it which of two runs is better", async () => {
    const model = await shop();
    const root = editor.folder({ ".env": model.env, "a.eval.json": suite("Be brief.", { min_length: 1 }) });
    await runCli(root, ["run", "a.eval.json"]);
    const rubric = { polite: "Is polite", helpful: "Offers a next step" };
    writeFiles(root, { "a.eval.json": suite("Be warm.", { rubric }) });
    const window = await editor.open(root);
    const { panel } = window;
    await window.openFile("a.eval.json");
    await window.command("EvalLens: Select Rater…");
    await window.quickPickRow("strict").waitFor();
    await window.pick("Several raters, as a panel…");
    await window.page.getByPlaceholder("Tick models").waitFor();
    for (const name of ["kind", "fair", "strict"]) await window.quickPickRow(name).click();
    await window.page.keyboard.press("Enter");
    await window.lens("Rater: fair and 2 more (picked)").waitFor();
    await window.lens("Run All").click();
    await window.lens("5 of 6 passed").waitFor();

    await window.command("EvalLens: Compare Runs");
    await panel.getByRole("button", { name: "Ask a Judge" }).click();
    await panel.getByText("a late parcel", { exact: true }).first().click();
    await panel.getByText("2 of 3 raters passed it.").first().waitFor();
    await panel.getByRole("list", { name: "Votes" }).last().getByText("strict").scrollIntoViewIfNeeded();
    await window.screenshots("votes");

    await panel.getByRole("button", { name: "Close" }).click();
    await panel.getByRole("textbox", { name: "Question" }).fill("Which would a customer rather get?");
    await panel.getByRole("button", { name: "Ask", exact: true }).click();
    await panel.getByText("4 wins, 1 loss and 1 tie (1 split between the orders)").waitFor();
    await panel.getByText("Baseline preferred").waitFor();
    await window.screenshots("ask-a-judge");
    await panel.getByText("a gift card", { exact: true }).first().click();
    await panel.getByText("with the candidate as B").waitFor();
    await window.screenshots("judge-words");

    const bought = model.requests.length;
    await panel.getByRole("button", { name: "Close" }).click();
    await panel.getByRole("button", { name: "Swap Sides" }).click();
    await panel.getByRole("textbox", { name: "Question" }).fill("Which would a customer rather get?");
    await panel.getByRole("button", { name: "Ask", exact: true }).click();
    await panel.getByText("1 win, 4 losses and 1 tie").waitFor();
    expect(model.requests).toHaveLength(bought);
  });
});
