import { type Static, Type } from "@sinclair/typebox";

const text = (description: string) => Type.Optional(Type.Union([Type.String(), Type.Null()], { description }));

const requestConfig = (description: string) =>
  Type.Optional(
    Type.Object(
      {
        headers: Type.Optional(Type.Record(Type.String(), Type.String(), { description: "Extra HTTP headers." })),
        payload: Type.Optional(
          Type.Record(Type.String(), Type.Unknown(), { description: "Extra fields of the request's body." }),
        ),
      },
      { description },
    ),
  );

/** A rating template file, in either of Pulze's two shapes or a mix of them. */
export const templateSchema = Type.Object(
  {
    id: text("Another name that --template accepts. The template's own name is its file's."),
    name: text("Another name that --template accepts. The template's own name is its file's."),
    description: text("Shown where templates are listed."),
    system_prompt: text("The system prompt of the model under test."),
    prompt_template: text("The message for the model under test. It must hold {question} and may hold {context}."),
    evaluation_criteria: Type.Optional(
      Type.Union([Type.Array(Type.String()), Type.Record(Type.String(), Type.String()), Type.String()], {
        description:
          'What the rater grades, one dimension each: a list such as ["Accuracy: the facts are right"], or names with their descriptions.',
      }),
    ),
    evaluation_prompt: text(
      "Instructions for the rater, which is then shown <PROMPT>, <EXPECTED_ANSWER> and <RESPONSE>. A scale that they state, such as 0 to 10, is used.",
    ),
    metrics_config: Type.Optional(
      Type.Object(
        {
          metrics: Type.Optional(
            Type.Array(Type.String(), { description: "The dimensions to grade. The score is their mean." }),
          ),
          threshold: Type.Optional(
            Type.Number({
              minimum: 0,
              description:
                "The least score that passes, from 0 to 1 (0.6 by default). Correctness or accuracy must reach it too. Above 1, it is a grade on the template's scale.",
            }),
          ),
          scale: Type.Optional(
            Type.Array(Type.Number(), {
              minItems: 2,
              maxItems: 2,
              description:
                "The worst and best grades, such as [1, 5]. By default, what the instructions say, else [0, 1].",
            }),
          ),
        },
        { description: "The dimensions, their scale and the pass mark." },
      ),
    ),
    rater_model: text('The rater, unless --rater or DEFAULT_RATER_MODEL names one. "smart" names none.'),
    config: Type.Optional(
      Type.Object(
        {
          model_to_evaluate: requestConfig("Added to each request to the model under test."),
          rater_model: requestConfig("Added to each request to the rater."),
        },
        { description: "Extra headers and body fields." },
      ),
    ),
  },
  { title: "EvalLens rating template" },
);

export type TemplateFile = Static<typeof templateSchema>;
