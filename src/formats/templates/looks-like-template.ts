/** Whether a JSON file in a templates folder is meant as a rating template, so that its faults are worth reporting. */
export function looksLikeTemplate(text: string): boolean {
  return /evaluation_(prompt|criteria)|metrics_config|prompt_template|system_prompt|rater_model/i.test(text);
}
