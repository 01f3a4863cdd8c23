# The bot returns the articles that it retrieved, so retrieval is scored apart from the wording of the answer.
name: Retrieval
models:
  - function: ./bot.ts#answer
    # With these declared, --reuse can take stored replies until one of the files changes.
    depends_on: [search.ts, faq.json]
test_cases:
  - name: One article
    prompt: Is there a warranty?
    criteria:
      context_recall: warranty
  - name: Ranked first
    prompt: Who pays customs duties on international orders?
    criteria:
      context_recall: { ids: [international], k: 1 }
  - name: Two topics in one question
    prompt: Should I exchange them or ask for a refund?
    criteria:
      context_recall: [exchanges, refunds]
  - name: Right article, right words
    prompt: How do I track my parcel?
    expected: We email you a tracking link when the parcel leaves our warehouse.
    criteria:
      context_recall: tracking
      token_f1: 0.7
