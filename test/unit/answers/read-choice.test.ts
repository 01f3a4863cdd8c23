import { describe, expect, it } from "vitest";
import { findChoice } from "../../../src/core/answers/read-choice.js";

const CITIES = ["Oslo", "Madrid", "Rome", "Vienna"];
const DIGITS = ["0", "1", "2", "3"];

/** Each row is a reply and the label that a person would read from it; "none" for no answer. */
function reads(rows: [reply: string, label: string][], options = CITIES, labels = ["A", "B", "C", "D"]) {
  it.each(rows)("%j is %s", (reply, label) => {
    expect(labels[findChoice(reply, { options, labels })?.option ?? -1] ?? "none").toBe(label);
  });
}

describe("a short reply", () => {
  const forms = ["C", "c", "C.", "(C)", "[C]", "C)", "**C**", "`C`", '"C"', "Rome", "rome.", "C. Rome", "C: Rome"];
  const phrases = [
    "Option C",
    "It's C.",
    "It is Rome",
    "I think C",
    "Probably C.",
    "C is correct",
    "Rome (C)",
    "C Rome",
  ];
  reads([...forms, ...phrases].map((reply) => [reply, "C"]));
});

describe("a declared answer", () => {
  reads([
    ["Answer:\n\nAfter checking, Answer: D", "D"],
    ["The correct answer is D", "D"],
    ["Answer: **C**", "C"],
    ["Answer: $C$", "C"],
    ["\\boxed{C}", "C"],
    ["Oslo is in Norway.\n\nThe final answer is $\\boxed{\\text{(C) Rome}}$", "C"],
    ["$$\n\\boxed{\\textbf{C}}\n$$", "C"],
    ["ANSWER：C", "C"],
    ["答案是C", "C"],
    ["answer: c", "C"],
    ["The answer is A because Oslo lies furthest north.", "A"],
    ["The answer is a city on the Tiber: Rome.", "C"],
    ["A good question. The answer is, of course, C.", "C"],
    ["The answer to the question about capitals is therefore most likely (C).", "C"],
    ["Madrid is tempting, but I'd go with C.", "C"],
    ["Option A is in Norway. Option C is the best answer. Option D is in Austria.", "C"],
    ["Answer: The capital of Italy is Rome, not Vienna.", "C"],
    ["The answer is C, and A is a distractor.", "C"],
    ["The answer is C. A common wrong answer is B.", "C"],
    ["The answer is C. If the question were about Spain, the answer would be B.", "C"],
    ["The answer is C.\n\nAnswer A is about Norway. Answer B: this is Spain.", "C"],
    ["The answer is not A. It is C.", "C"],
    ["Oslo or Rome? If I had to pick, the answer is Rome.", "C"],
    ['{"reasoning": "Option A is in Norway", "answer": "C", "confidence": 0.9}', "C"],
    ['```json\n{\n  "final_answer": "C",\n  "rejected": ["A", "B"]\n}\n```', "C"],
    ['{"choice": "C"}', "C"],
    ["<reasoning>Could be A.</reasoning>\n<answer>\nC\n</answer>", "C"],
    ["<think>The answer is A.</think>C", "C"],
    ["## Analysis\nOslo and Madrid lie elsewhere.\n\n## Answer\n\n**C**\n\n## Notes\nVienna is in Austria.", "C"],
    ["### Final Answer\n- Rome\n\nOslo is colder.", "C"],
    ["## ✅ Correct Option\r\n\r\n> C. Rome\r\n\r\nMadrid is larger.", "C"],
    ["Answer: B) Rome", "C"],
    ["The answer is C. Option D would be the correct answer if we were asked about Austria.", "C"],
    ["The answer is C. Some argue the answer is D, but they are mistaken.", "C"],
    ["## Step 3: Choose the best answer\nOption A lies too far north.\n\n## Step 4\nSo option C it is.", "C"],
    ["Answer: C\n\nQuestion: What is the capital of Norway?\nAnswer: A", "C"],
  ]);
});

describe("the answer first, then reasons", () => {
  reads([
    ["C\n\nOslo is in Norway, Madrid in Spain and Vienna in Austria.", "C"],
    ["**C) Rome**\n\nWhy the others are wrong:\nA) Oslo: Norway\nB) Madrid: Spain\nD) Vienna: Austria", "C"],
    ["A) Oslo\n\nThe other options:\nB) Madrid is in Spain.\nC) Rome is in Italy.\nD) Vienna is in Austria.", "A"],
    ["A) Oslo\n\nIt lies on a fjord.\n\n- B) Madrid is inland.\n- C) Rome is on a river.\n- D) Vienna too.", "A"],
    ["C. Rome\n\nA. Oslo is in Norway.\nB. Madrid is in Spain.\nC. Rome is in Italy.\nD. Vienna is in Austria.", "C"],
    ["The capital of Italy is **Rome**. Madrid is the capital of Spain, and Oslo that of Norway.", "C"],
    ["Rome is the capital of Italy. Oslo, Madrid and Vienna are capitals of other countries.", "C"],
    ["Sure! The city you want is Rome. Madrid is in Spain.", "C"],
    ["The city on the Tiber is:\n\nC) Rome\n\nFor the rest:\n\nA) Oslo\nB) Madrid\nD) Vienna", "C"],
  ]);
});

describe("a walk through the options", () => {
  const walk = "A) Oslo: in Norway.\nB) Madrid: in Spain.\nC) Rome: in Italy.\nD) Vienna: in Austria.\n\n";
  reads([
    [`${walk}So C.`, "C"],
    [`${walk}Therefore, the capital of Italy is Rome.`, "C"],
    [`${walk}**C) Rome**`, "C"],
    [`${walk}**D) Vienna**`, "D"],
    [`${walk}Only option C fits.`, "C"],
    [`${walk}That leaves C.`, "C"],
    [`${walk}Of these, Rome best fits the description, unlike Vienna.`, "C"],
    [`${walk}**Conclusion**\nRome lies on the Tiber.`, "C"],
    [`Answer:\n\n${walk}This points to option C.`, "C"],
    [walk, "none"],
    ["A) Oslo - incorrect\nB) Madrid - incorrect\nC) Rome - correct\nD) Vienna - incorrect", "C"],
    ["**Option A**\nNo.\n\n**Option B**\nNo.\n\n**Option C**\nYes, it is in Italy.\n\n**Option D**\nNo.", "C"],
    ["| Option | Verdict |\n|---|---|\n| A | ❌ |\n| B | ❌ |\n| C | ✅ |\n| D | ❌ |", "C"],
    ["- **Oslo**: not in Italy.\n- **Rome**: this is the right one.\n- **Madrid**: not in Italy.", "C"],
    ["A is wrong. B is wrong too. D can be ruled out.", "C"],
    ["Options A, B and D are all outside Italy, so it must be C.", "C"],
    ["Is it A? No. Is it B? No. C is right.", "C"],
  ]);
});

describe("a question that asks which is NOT true", () => {
  reads([
    ["A) True.\nB) True.\nC) False: it is not on the Danube.\nD) True.", "C"],
    ["Answer: C\n\nA is correct. B is correct. C is false. D is correct.", "C"],
    ["C) Rome. This is incorrect, as it lies south.\n\nOption A is correct, and so are the rest.", "C"],
    ["Option A is correct. Option B is correct. Option D is correct. Therefore, option C is the exception.", "C"],
    ["The statement that is NOT true is **C**.", "C"],
    ["The incorrect statement is C.", "C"],
    [
      "A) Oslo: a port.\nB) Madrid: high up.\nC) Rome: hilly.\nD) Vienna: grand.\n\nBased on this, option C is false.",
      "C",
    ],
  ]);
});

describe("a change of mind", () => {
  reads([
    ["The answer is B. Wait, that is Spain. The answer is C.", "C"],
    ["Answer: B\n\nActually, I misread the question. It should be C.", "C"],
    ["B. Sorry, I meant C.", "C"],
    ["At first glance the answer is B, but the Tiber runs through Rome, so C is correct.", "C"],
    ["The answer is C. Wait, could it be B? No, B is wrong.", "C"],
  ]);
});

describe("a label with another option's text", () => {
  reads([
    ["B. Rome", "C"],
    ["Answer: B. Rome", "C"],
    ["Answer: B - Rome", "C"],
    ["The Tiber runs through it.\n\nThe correct answer is B: Rome.", "C"],
    ["The answer is B. Rome is in Italy.", "B"],
    ["The answer is not B. Rome.", "C"],
  ]);
});

describe("no answer", () => {
  const replies = [
    "",
    "The answer is A or C.",
    "Answer: A, C",
    "Answer: B/C",
    "A B C D",
    "It is either Oslo or Rome.",
    "Both A and C are correct.",
    "A is correct. C is also correct.",
    "The answer is:\nA) Oslo\nB) Madrid\nC) Rome\nD) Vienna",
    "The correct answers are:\nA) Oslo\nC) Rome",
    "Answer: E",
    "It is not Rome.",
    "Option C is incorrect.",
    "I cannot answer that. A map would help.",
    "I can't determine whether it is Rome without the passage.",
    "None of the options is correct. Rome is too far south.",
    "A virus is not alive.",
    "B cells make antibodies, as does vitamin C.",
    "Let's start with option A, which",
    "<think>The answer is C",
  ];
  reads(replies.map((reply) => [reply, "none"]));
});

describe("a reply that lists every option", () => {
  reads(
    [
      ["A. Wind turbines\nB. Solar panels\nC. Coal furnaces", "none"],
      ["Wind turbines\nSolar panels\nCoal furnaces", "none"],
      ["The sources are:\n\n1) Wind turbines\n2) Solar panels\n3) Coal furnaces", "none"],
      ["1. Wind turbines\n2. Solar panels\n3. Coal furnaces\n\nAnswer: B", "B"],
      ["A. Wind turbines\nB. Solar panels\nC. Coal furnaces\n\nPanels that are solar make the least noise.", "B"],
    ],
    ["wind turbines", "solar panels", "coal furnaces"],
    ["A", "B", "C"],
  );
  reads(
    [
      ["A. 310\nB. 45\nC. 128\nD. 76", "none"],
      ["A. 310\nB. 45\nC. 128\nD. 76\n\n9 × 5 = 45", "B"],
    ],
    ["310", "45", "128", "76"],
  );
});

describe("options labelled from 0", () => {
  reads(
    [
      ["2", "2"],
      ["C) Rome", "2"],
      ["The answer is C.", "2"],
      ["3) Rome", "2"],
      ["4) Vienna\n\nRome is further south.", "3"],
      ["The best case is when n = 0.", "none"],
      ["2. Rome", "2"],
      ["1. Recall the map.\n2. Find Italy.\n3. Look for the star.\n\nIt is Vienna.", "3"],
      ["## Step 1: Recall\nThere are 3 rivers.\n## Step 2: Decide\nThe best answer is 0.", "0"],
      ["Statement 0: false.\nStatement 1: true.\nStatement 2: false.\nStatement 3: false.", "1"],
      ["The answer is 2.5", "none"],
      ["The answer is 2 cities away.", "none"],
    ],
    CITIES,
    DIGITS,
  );
});

describe("options that are numbers", () => {
  reads(
    [
      ["1) 2", "1"],
      ["The answer is 11.", "3"],
      ["The order is 5, which is option 2.\n\nThe best answer is 2.", "2"],
      ["The order is 10/5 = 2.\n\nThe final answer is $\\boxed{2}$", "1"],
      ["So the order is 165/15 = 11", "3"],
    ],
    ["1", "2", "5", "11"],
    DIGITS,
  );
  reads(
    [
      ["It costs $1200.", "B"],
      ["12 × 100 = 1,200, and less 12 that comes to 1,188.", "C"],
      ["The answer is -12", "D"],
      ["The answer is 120.", "none"],
      ["The answer is 12/5.", "none"],
    ],
    ["12", "$1,200", "$1,188", "-12"],
  );
});

describe("options that are letters, numerals or parts of each other", () => {
  reads(
    [
      ["The answer is I and III only.", "D"],
      ["I think II is false.\n\nTherefore, I (bending) and III (stretching) are active.", "D"],
      ["I. True\nII. False\nIII. False\n\nAnswer: A", "A"],
      ["Therefore, I and II are active.", "none"],
    ],
    ["I only", "II only", "III only", "I and III only"],
  );
  reads(
    [
      ["Answer: C", "C"],
      ["The answer is AB.", "C"],
      ["B) A", "B"],
    ],
    ["B", "A", "AB", "O"],
  );
  reads(
    [
      ["The answer is both A and B.", "C"],
      ["A is correct, and B is correct.\n\nAnswer: C) Both A and B", "C"],
      ["None of the above.", "D"],
      ["None of the given options is right.", "D"],
    ],
    ["Heat", "Light", "Both A and B", "None of the above"],
  );
  reads(
    [
      ["The answer is C++.", "B"],
      ["C# is the best choice", "C"],
    ],
    ["Java", "C++", "C#", "Go"],
  );
  reads([["The answer is (iii).", "iii"]], CITIES, ["i", "ii", "iii", "iv"]);
  reads(
    [
      ["Answer: C) tt", "C"],
      ["The child must be Tt.", "B"],
    ],
    ["TT", "Tt", "tt", "Unknown"],
  );
  reads([["Sadly, this cannot be determined.", "D"]], ["1", "2", "3", "Cannot be determined"]);
  reads([["Answer: Q-2", "Q-2"]], ["Oslo", "Rome"], ["Q-1", "Q-2"]);
});

describe("an option in other words", () => {
  reads(
    [
      ["Demand shifts right.\n\nTherefore, prices will rise and output will fall.", "A"],
      ["Output falls while prices are rising.", "A"],
      ["Therefore, prices will be affected.", "none"],
    ],
    ["Prices rise and output falls", "Prices and wages stay flat", "Exports double", "Imports halve"],
  );
});
