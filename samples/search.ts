import faq from "./faq.json";

export type Article = (typeof faq)[number];

/** The FAQ's best articles for a question. A rare word counts for more, and a word in the title counts twice. */
export function search(question: string, limit = 2): Article[] {
  const asked = [...stemsOf(question)];
  const rarity = (stem: string) => Math.log(1 + faq.length / index.filter(({ all }) => all.has(stem)).length);
  return index
    .map(({ article, title, all }) => {
      const weights = asked.filter((stem) => all.has(stem)).map((stem) => rarity(stem) * (title.has(stem) ? 2 : 1));
      return { article, score: weights.reduce((sum, weight) => sum + weight, 0) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ article }) => article);
}

const COMMON = /^(a|an|and|are|by|can|do|does|for|from|how|i|in|is|it|my|of|on|or|the|to|we|what|when|with|you|your)$/;

/** Crude stems, so that "ship", "ships" and "shipping" are one word. */
function stemsOf(text: string): Set<string> {
  const words = (text.toLowerCase().match(/[a-z]{2,}/g) ?? []).filter((word) => !COMMON.test(word));
  return new Set(words.map((word) => word.replace(/(ing|ed|es|e|s)$/, "").replace(/(.)\1$/, "$1")));
}

const index = faq.map((article) => ({
  article,
  title: stemsOf(article.title),
  all: stemsOf(`${article.title} ${article.text}`),
}));
