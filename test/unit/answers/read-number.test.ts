import { describe, expect, it } from "vitest";
import { readNumber } from "../../../src/core/answers/read-number.js";

/** Each row is a reply and what a person would read from it, such as "12.4 percent"; "none" for no answer. */
function reads(rows: [reply: string, expected: string | number][], question = "") {
  it.each(rows)("%j is %s", (reply, expected) => {
    const [read] = readNumber(reply, question);
    expect(read ? `${read.value} ${read.unit ?? ""}`.trim() : "none").toBe(String(expected));
  });
}

describe("ways to write a number", () => {
  reads([
    ["You owe $1,250.00.", 1250],
    ["−12", -12],
    ["It is –3.7 days.", -3.7],
    ["-$5.20", -5.2],
    ["$-5.20", -5.2],
    ["negative 4", -4],
    ["Net income was $(1,577) million.", "-1577 million"],
    ["Net income was ($1,577 million).", "-1577 million"],
    ["The margin was (3.7)%.", "-3.7 percent"],
    ["The margin was (3.7%).", "-3.7 percent"],
    ["3,5", 3.5],
    ["0,125", 0.125],
    ["1.234,56 €", 1234.56],
    ["1\u202f234\u202f567", 1234567],
    ["1\u00a0234,5", 1234.5],
    ["1\u202f234\u202f567,89 €", 1234567.89],
    ["₹1,23,456", 123456],
    [".5", 0.5],
    ["3/4", 0.75],
    ["1 1/2 cups", 1.5],
    ["2½", 2.5],
    ["$-\\frac{3}{4}$", -0.75],
    ["6.02e23", 6.02e23],
    ["3 × 10⁻⁴ M", 0.0003],
    ["$1.5 \\times 10^{3}$", 1500],
    ["$1.6B", "1.6 billion"],
    ["USD 302.5 mn", "302.5 million"],
    ["45k", "45 thousand"],
    ["It is 5m long.", 5],
    ["It is 300K.", 300],
    ["It weighs 5kg.", 5],
    ["The area is 12 m^2.", 12],
    ["The speed is 40 m/s.", 40],
    ["$5,466 (in millions)", "5466 million"],
    ["25 basis points", "0.25 percent"],
    ["12 per cent", "12 percent"],
    ["The ratio is 1.5x.", 1.5],
    ["The ratio is 1.5:1.", 1.5],
    ["Forty-two.", 42],
    ["A spider has eight legs.", 8],
    ["two thousand five hundred", 2500],
    ["It is two million.", "2 million"],
  ]);
});

describe("numbers that are not amounts", () => {
  reads([
    ["$1.577 billion in FY2018", "1.577 billion"],
    ["3M's capex for fiscal 2018 was $1,577 million, per page 60 of its 10-K.", "1577 million"],
    ["As of December 31, 2022, the 3-year average was 6.2% (rounded to 1 decimal place).", "6.2 percent"],
    ["For the 12 months ended 6/30/2021, Q4 included, it was 0.83 [2].", 0.83],
    ["From 2019 to 2020 the rate was 4.2%.", "4.2 percent"],
    ["The war ended in 1945.", 1945],
    ["1969 was the year of the landing.", 1969],
    ["There are 2000 seats in the 3rd hall.", 2000],
    ["It is 7.\n\n1. Count the days.\n2. Check them.", 7],
    ["The S&P 500 returned 12%.", "12 percent"],
  ]);
});

describe("working, then a result", () => {
  reads([
    ["6 × 7 = 42", 42],
    ["15% of 80 is 12.", 12],
    ["The sum of 17 and 25 is 42.", 42],
    ["The square root of 144 is 12", 12],
    ["A 15% tip on $80 comes to $12.", 12],
    ["If you have 5 apples and eat 2, you have 3 left.", 3],
    ["Tom starts with 5 apples. He eats 2. He has 3 left.", 3],
    ["She sells 16 - 3 - 4 = 9 eggs.\nShe makes 9 * 2 = $18 a day.\n#### 18", 18],
    ["Each box holds 4 × 3 = 12 pens. With 5 boxes, she has 60 pens.", 60],
    ["So she needs 9 eggs. At $2 each, that makes $18.", 18],
    ["Revenue was $10 million and costs were $6 million, so profit was $4 million.", "4 million"],
    ["Revenue was $10 million. This is shown in the income statement.\n\nMargin = 4 / 10 = 40%", "40 percent"],
    ["Revenue: **$200**\nCost: **$150**\n\nThe margin is 25%.", "25 percent"],
    ["\\[\n\\text{ROA} = \\frac{1{,}200}{8{,}000} \\approx 0.15\n\\]", 0.15],
    ["The result is $\\boxed{42}$, found after 3 tries.", 42],
    ["| Item | Value |\n|---|---|\n| Rent | 900 |\n| Food | 300 |\n| **Total** | **1,200** |", 1200],
    ["Sales rose from $10 million to $12 million.", "12 million"],
    ["Sales rose from $10 million to $12 million, an increase of 20%.", "20 percent"],
  ]);
});

describe("a result, then more", () => {
  reads([
    ["42\n\nHere 6 × 7 is worked out as 6 × 5 = 30 plus 6 × 2 = 12.", 42],
    ["**$1,832 million**\n\n- Operating income: $1,196 million\n- D&A: $636 million", "1832 million"],
    ["EBITDA was $1,832 million.\n\n- Operating income: $1,196 million\n- D&A: $636 million", "1832 million"],
    ["Capex was $1,577 million, up 15% from $1,373 million in 2017.", "1577 million"],
    ["Capex was $1,577 million. In 2017 it was $1,373 million.", "1577 million"],
    ["Capex was $1,577 million. This represents 4.8% of sales.", "1577 million"],
    ["The ratio is 0.68. A ratio below 1 suggests strain.", 0.68],
    ["The ratio is 5 / 4 = 1.25. This means that it has $1.30 for every $1 it owes.", 1.25],
    ["So the ratio is 0.68.\n\nNote: with leases it would be 5 / 7 = 0.71.", 0.68],
    ["Therefore the margin is 16.5%. If we exclude impairments, it is 20.2%.", "16.5 percent"],
    ["The total is 12 (5 + 7).", 12],
    ["It is 12, because 5 + 7 = 12 and 12 - 7 = 5.", 12],
    ["x = 4. Check: 2 × 4 + 1 = 9.", 4],
    ["Water boils at 100 °C (212 °F) at 1 atmosphere.", 100],
    ["There are 7 days in a week and 52 weeks in a year.", 7],
    ['{"steps": 3, "answer": 42, "confidence": 0.9}', 42],
    ['{"result": 42, "confidence": 0.9}', 42],
    ["## Answer\n\n**12.4%**\n\n## Working\n\n62 / 500 = 0.124, and 500 - 62 = 438", "12.4 percent"],
    ["The margin is 16.5%.\n\nProfit = $14,275 million\nRevenue = $86,392 million", "16.5 percent"],
    ["Net income was $115 million.\n\nThe line reads:\n\nNet income $ 30 $ 100 $ 115", "115 million"],
    ["x = −1.1\n\n−1.1 − 10.5 = −11.6 ✓", -1.1],
    ["Answer: 5 + 7 = 12", 12],
    ["The answer is 12, not 13.", 12],
    ["The answer is 12. Wait, I forgot one. It is 13.", 13],
    ["<think>maybe 14</think>15", 15],
  ]);
});

describe("the question as a hint", () => {
  reads([["It opened on May 14, 1948, with 12 rooms.", 1948]], "In what year did the hotel open?");
  reads(
    [
      ["Inventories were $5,409 million. Receivables were $1,015 million.", "5409 million"],
      ["Receivables were $1,015 million. Inventories were $5,409 million.", "5409 million"],
    ],
    "What were the inventories?",
  );
  reads(
    [
      ["12 people can sit at 3 tables.", 12],
      ["For 3 tables you need 12 chairs.", 12],
    ],
    "How many sit at 3 tables?",
  );
});

describe("no answer", () => {
  const replies = [
    "",
    "No one knows.",
    "It is 12 or 15.",
    "The answer is between 10 and 20.",
    "Roughly 10-20%.",
    "It is not 12.",
    "I'm sorry, but the FY2018 10-K is not in the text.",
    "Revenue was $6,489 million, but I cannot calculate the ratio without PP&E.",
    "I don't know the 2018 figure. The filing only shows $1,373 million for 2017.",
    "The text does not include COGS. It only lists revenue of $85,320 million.",
    "Average PP&E = (253 + 282) / 2 = 267.5. Without revenue, it is not possible to calculate the ratio.",
    "Margin = (COGS / Revenue) × 100",
    "<think>maybe 14, but",
  ];
  reads(replies.map((reply) => [reply, "none"]));
  reads([
    ["I can't give an exact figure, but it is approximately 40%.", "40 percent"],
    ["The text does not state capex directly. However, purchases of PP&E were $1,577 million.", "1577 million"],
  ]);
});

describe("LaTeX and worked solutions", () => {
  reads([
    ["72^\\circ", 72],
    ["The angle is $\\boxed{72^{\\circ}}$.", 72],
    ["2\\frac{1}{2}", 2.5],
    ["So it is $-2 \\dfrac{1}{2}$.", -2.5],
    ["$\\boxed{12\\tfrac35}$", 12.6],
    ["10^{-4}", 0.0001],
    ["The chance is 10⁻⁴.", 0.0001],
    ["\\boxed{2.5 \\times 10^{-3}}", 0.0025],
    ["\\boxed{10,\\!080}", 10080],
    ["\\boxed{1\\,000\\,000}", 1e6],
    ["\\boxed{\\$18.90}", 18.9],
    ["\\boxed{25\\%}", "25 percent"],
    ["\\boxed{\\frac{25}{2}\\%}", "12.5 percent"],
    ["\\boxed{5 \\text{ cm}^2}", 5],
    ["\\boxed{x = 5}", 5],
    ["\\boxed{0.\\overline{5}}", 5 / 9],
    ["\\boxed{\\frac{3}{-4}}", -0.75],
    ["\\boxed{\\frac{1}{2} \\text{ cup}}", 0.5],
    ["\\boxed{1.5 \\times 10^{3}\\ \\mathrm{kg\\,m^{-2}}}", 1500],
    ["The answer is 5 m².", 5],
    ["Answer: (63)", 63],
    ["(63)", 63],
    ["Answer: $(63)", -63],
    ["He needs 50 feet because 40 + 30 = 70\nA: 70", 70],
    ["So 3 are left.\nA: 2000", 2000],
    ["The answer is 2^10.", 1024],
    ["The answer is $\\sqrt{49}$.", 7],
    ["$\\sqrt{49}$", 7],
    ["The answer is 42!", 42],
    ["It costs $7/hour.", 7],
    ["It is 3x faster.", 3],
    ["It is 2 lakh 50 thousand.", 250000],
    ["The cost is ₹1.5 crore.", 15e6],
  ]);
});

describe("a number inside an expression", () => {
  const terms = [
    "7\\sqrt{3}",
    "7\\pi",
    "7x",
    "7^2",
    "7^{2}",
    "7²",
    "7√3",
    "7 sqrt(3)",
    "7π",
    "7 pi",
    "7i",
    "7e",
    "7xy",
  ];
  const more = [
    "\\sqrt{7}",
    "sqrt(7)",
    "\\frac{7}{x}",
    "\\frac{\\pi}{7}",
    "7 + x",
    "x - 7",
    "7 - x",
    "7(x + 1)",
    "(7, 3)",
    "7 factorial",
    "7\\ln 2",
    "2^7",
  ];
  const frames = ["@", "The answer is @.", "The side is 7. So the area is $@$.", "With r = 7 we get \\boxed{@}"];
  it.each([...terms, ...more, "7!"])("%s is not 7", (term) => {
    for (const reply of frames.map((frame) => frame.split("@").join(term))) {
      expect(
        readNumber(reply).map(({ value }) => value),
        reply,
      ).not.toContain(7);
    }
  });
});

describe("a denial, a hedge or a bound", () => {
  const replies = [
    "It is not 18.",
    "It isn't $18.",
    "The answer is definitely not **18**.",
    "The total is not equal to 18.",
    "It cannot be 18.",
    "I don't think it's 18.",
    "18 is wrong.",
    "18 is not the answer.",
    "x ≠ 18",
    "6 × 3 = 18. But the answer is not 18.",
    "She doesn't make $18.",
    "Either 18 or 19.",
    "The answer is 17, 18, or 19.",
    "It could be 18. It could also be 19.",
    "18 eggs or 19 eggs",
    "18, maybe 19.",
    "It could be 18, or it could be 19.",
    "The answer is 18 (or 19).",
    "\\boxed{18} or \\boxed{19}",
    "\\boxed{18, 19}",
    "\\boxed{18t}",
    "\\boxed{\\pm 18}",
    "The answer is more than 18.",
  ];
  reads(replies.map((reply) => [reply, "none"]));
  reads([
    ["It is not 18, it is 20.", 20],
    ["It is not 18 but 20.", 20],
    ["18 is wrong. The total is 20.", 20],
    ["That is 18 dollars or 1,800 cents.", 18],
    ["She needs at least 18 buses.", 18],
  ]);
});

describe("a reply that repeats the question", () => {
  const question = "A box holds 18 eggs. How many eggs are in one box?";
  reads(
    [
      [question, "none"],
      [`Question: ${question.toUpperCase()}`, "none"],
      ["A box holds 18 eggs. How many eggs are in one box", "none"],
      [`${question}\n\nThere are 18.`, 18],
      ["A box holds 18 eggs.", 18],
    ],
    question,
  );
  reads([["The answer is 2^10.", "none"]], "Compute $2^{10}$.");
});

describe("thinking", () => {
  reads([
    ["maybe 14</think>\n15", 15],
    ["<think>The answer is 14. </think> It is 15.", 15],
    ["The answer is 15. A model closes its thinking with </think> and goes on.", 15],
    ["The answer is 15. The tag is `</think>`.", 15],
    ["After the <think> tag comes the answer: 15", 15],
    ["The answer is 15, and the tags are <think></think>.", 15],
  ]);
});
