import { describe, expect, it } from "vitest";
import { ClassNames } from "../../../src/core/expected/class-names.js";

const SUPPORT = new ClassNames([
  ...["billing", "refund", "other", "card_not_working", "virtual_card_not_working", "exchange_rate"],
  ...["unable_to_verify_identity", "top_up_failed", "PasswordReset", "reverted_payment?"],
]);

const read = (classes: ClassNames, reply: string, question?: string) => [
  ...new Set(classes.mentionedIn(reply, question).map(({ name }) => name)),
];

describe("the class that a reply names", () => {
  it.each([
    ["BILLING", "billing"],
    ["Card not working.", "card_not_working"],
    ["card-not-working", "card_not_working"],
    ["CardNotWorking", "card_not_working"],
    ["card\\_not\\_working", "card_not_working"],
    ["“refund”", "refund"],
    ["**Category:** `top_up_failed`", "top_up_failed"],
    ["Top-up failed", "top_up_failed"],
    ["It is about a password reset.", "PasswordReset"],
    ["Reverted payment", "reverted_payment?"],
    ["I think it is reverted_payment?", "reverted_payment?"],
    ["<label>refund</label>", "refund"],
    ['{"category": "Billing", "reason": "no refund was asked for"}', "billing"],
    [
      'Sure:\n```json\n{"result": {"predicted_label": "exchange rate"}, "alternatives": ["billing"]}\n```',
      "exchange_rate",
    ],
    ['{"type": "classification", "team": "billing"}', "billing"],
    ["{'intent': 'refund', 'why': 'a billing mistake'}", "refund"],
    ['["refund"]', "refund"],
    ["The customer's virtual card not working is the issue.", "virtual_card_not_working"],
    ["This is not billing but refund.", "refund"],
    ["It's refund, not billing.", "refund"],
    ["refund rather than billing", "refund"],
    ["Not card not working or exchange rate, but billing.", "billing"],
    ["Not unable to verify identity, billing.", "billing"],
    ["billing\n\nThe customer may want a refund later.", "billing"],
    ["Billing. A refund may follow.", "billing"],
    ["They mention a refund, but the category is billing.", "billing"],
    ["They mention a refund and the exchange rate.\n\nCategory:\nbilling", "billing"],
    ["I would classify this refund request as billing.", "billing"],
    ["The exchange rate comes up, yet it is **billing** at heart.", "billing"],
    ["Options:\n- billing\n- refund\n- other\n\nAnswer: refund", "refund"],
    ["Category: billing\nAlternative category: refund", "billing"],
    ["Category: billing. Wait, no. Final answer: refund", "refund"],
    ["Like other complaints, it concerns billing.", "billing"],
    ["It belongs in the other category.", "other"],
  ])("%j is %s", (reply, name) => expect(read(SUPPORT, reply)).toEqual([name]));

  it.each([
    "",
    "I cannot help with that.",
    "It is not billing.",
    "billing_dispute",
    "Overbilling",
    "Category: shipping\nThe customer also mentions a refund.",
    '{"category": "shipping", "reason": "billing"}',
    '{"category": null, "note": "billing"}',
    '{"billing": false}',
    "Please send other details.",
  ])("%j names none", (reply) => expect(read(SUPPORT, reply)).toEqual([]));

  it.each([
    "billing or refund",
    "billing, refund",
    "billing/refund",
    "Category: billing or maybe refund",
    "Category: billing\nrefund",
    "**billing** or refund",
    "- billing\n- refund",
    "1. billing\n2. refund",
    "It could be billing. It could be refund.",
    '{"labels": ["billing", "refund"]}',
  ])("%j names several", (reply) => expect(read(SUPPORT, reply)).toEqual(["billing", "refund"]));

  it("is found at the end of a very long reply", () => {
    expect(read(SUPPORT, `${"A refund may be due. ".repeat(5000)}So the category is billing.`)).toEqual(["billing"]);
  });

  it("is not taken from the question where the reply repeats it", () => {
    const question = "What exchange rate did my refund get";
    expect(read(SUPPORT, `${question}: billing`, question)).toEqual(["billing"]);
    expect(read(SUPPORT, question, question)).toEqual([]);
  });

  it.each([
    [["spam", "not_spam"], "This isn't spam.", ["not_spam"]],
    [["spam", "ham"], "This is not spam.", []],
    [["positive", "very positive"], "The tone is very positive!", ["very positive"]],
    [["C", "C++", "C#"], "It is written in C++.", ["C++"]],
    [["-1", "0", "1"], "-1", ["-1"]],
    [["1", "2", "3", "4", "5"], "I give it 4 out of 5.", ["4"]],
    [["A", "B"], "A complaint like this is B.", ["B"]],
    [["yes", "no"], "Yes, there is no doubt.", ["yes"]],
    [["true", "false"], '{"label": false}', ["false"]],
    [["refund", "refunds"], "It goes to refunds.", ["refunds"]],
    [["Sci/Tech", "World"], "Topic: sci/tech", ["Sci/Tech"]],
    [["退款", "账单"], "这是退款问题。", ["退款"]],
    [["Rückgabe", "Rechnung"], "Die Kategorie ist RÜCKGABE.", ["Rückgabe"]],
    [["constructor", "__proto__"], "__proto__", ["__proto__"]],
  ])("among %j, %j gives %j", (names, reply, named) => expect(read(new ClassNames(names), reply)).toEqual(named));
});
