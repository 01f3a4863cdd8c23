import vscode = require("vscode");

import { isBinaryFile } from "../../formats/test-file-names.js";
import { faultsOf } from "../../workspace/catalog/describe-state.js";
import type { CaseState, Listing } from "../../workspace/catalog/listing.js";
import { placeOf, replyOf } from "../file/failures.js";
import { rangeOf } from "../positions.js";

/** Tells Test Explorer how a case ended, with each reason at its criterion. */
export function report(
  testRun: vscode.TestRun,
  item: vscode.TestItem,
  { status, rows }: CaseState,
  listing: Listing,
): void {
  const duration = rows[0]?.latency_ms ?? undefined;
  const messages = rows.flatMap((row) =>
    faultsOf(row).map(({ check, reason }) => {
      const testCase = listing.caseNamed(row.question_id, row.template);
      const said = rows.length > 1 ? `${row.model}: ${reason}` : reason;
      const definition = testCase?.checks?.find(({ name }) => name === check)?.definition;
      const expected = row.error ? undefined : expectedReply(check, definition, testCase?.expected);
      const reply = replyOf(row);
      // The editor shows a diff as "actual != expected", which says nothing true of a check such as a length.
      const message =
        expected === undefined
          ? new vscode.TestMessage(reply ? `${said}\n\nThe reply:\n${reply}` : said)
          : vscode.TestMessage.diff(said, expected, reply);
      const span = testCase && placeOf(testCase, check);
      if (span && !isBinaryFile(span.file)) {
        message.location = new vscode.Location(vscode.Uri.file(span.file), rangeOf(span));
      }
      return message;
    }),
  );
  if (status === "passed") testRun.passed(item, duration);
  else testRun[status === "failed" ? "failed" : "errored"](item, messages, duration);
}

/** The text that a check compares the whole reply with, if it is of that kind. */
function expectedReply(check = "", definition: unknown, expected: string | string[] | undefined): string | undefined {
  if (check === "json_subset") return JSON.stringify(definition, null, 2);
  if (!/^(equals|exact|token_f1|edit_similarity)$/.test(check)) return undefined;
  return [definition, expected].flat().find((value) => typeof value === "string");
}
