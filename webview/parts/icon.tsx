import arrowLeft from "@vscode/codicons/src/icons/arrow-left.svg";
import arrowSwap from "@vscode/codicons/src/icons/arrow-swap.svg";
import beaker from "@vscode/codicons/src/icons/beaker.svg";
import check from "@vscode/codicons/src/icons/check.svg";
import chevronDown from "@vscode/codicons/src/icons/chevron-down.svg";
import chevronLeft from "@vscode/codicons/src/icons/chevron-left.svg";
import chevronRight from "@vscode/codicons/src/icons/chevron-right.svg";
import close from "@vscode/codicons/src/icons/close.svg";
import desktopDownload from "@vscode/codicons/src/icons/desktop-download.svg";
import diff from "@vscode/codicons/src/icons/diff.svg";
import error from "@vscode/codicons/src/icons/error.svg";
import goToFile from "@vscode/codicons/src/icons/go-to-file.svg";
import graph from "@vscode/codicons/src/icons/graph.svg";
import history from "@vscode/codicons/src/icons/history.svg";
import info from "@vscode/codicons/src/icons/info.svg";
import law from "@vscode/codicons/src/icons/law.svg";
import loading from "@vscode/codicons/src/icons/loading.svg";
import openPreview from "@vscode/codicons/src/icons/open-preview.svg";
import passFilled from "@vscode/codicons/src/icons/pass-filled.svg";
import pin from "@vscode/codicons/src/icons/pin.svg";
import refresh from "@vscode/codicons/src/icons/refresh.svg";
import search from "@vscode/codicons/src/icons/search.svg";
import thumbsdown from "@vscode/codicons/src/icons/thumbsdown.svg";
import thumbsup from "@vscode/codicons/src/icons/thumbsup.svg";
import trash from "@vscode/codicons/src/icons/trash.svg";
import warning from "@vscode/codicons/src/icons/warning.svg";

/** Decoration only: the words beside an icon, or its button's label, carry the meaning. */
export function Icon({ name }: { name: IconName }) {
  return <span class={`icon icon-${name}`} aria-hidden="true" dangerouslySetInnerHTML={{ __html: ICONS[name] }} />;
}

export type IconName = keyof typeof ICONS;

const ICONS = {
  arrowLeft,
  arrowSwap,
  beaker,
  check,
  chevronDown,
  chevronRight,
  chevronLeft,
  close,
  desktopDownload,
  diff,
  error,
  goToFile,
  graph,
  history,
  info,
  law,
  loading,
  openPreview,
  passFilled,
  pin,
  refresh,
  search,
  thumbsdown,
  thumbsup,
  trash,
  warning,
};
