/** For lenses, pickers, test items and the status bar, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For notifications, progress and prompts, where `[label](command:…)` would become a link that runs a command. */
export function withoutLinks(text: string): string {
  return withoutIcons(text).replaceAll("](", "]\u200b(");
}
