import { hash } from "node:crypto";
import { type Attachment, type Extent, formatBytes, isImage } from "../../core/attachment.js";
import { CaseError, UsageError } from "../../core/errors.js";
import { withoutScheme } from "../syntax/document.js";
import { countPages, HEAD_BYTES, mediaTypeOf, type ReadAt, sizeOfImage } from "./media-types.js";

/** Where an attachment's bytes are. */
interface ByteSource extends Pick<Attachment, "bytes" | "path"> {
  /** By default, one is made from the type. */
  name?: string;
  readAt: ReadAt;
  /** Nothing, when they can no longer be read. */
  readAll(): Buffer | undefined;
}

/** Looks only at the size and the header. Throws a `UsageError` for what cannot be sent. */
export function openAttachment({ name: given, bytes, path, readAt, readAll }: ByteSource): Attachment {
  const refuse = (why: string) => new UsageError(`${given ?? "This data"} ${why}`);
  if (bytes > MOST_MB.file * 2 ** 20) {
    throw refuse(`is ${formatBytes(bytes)}, over the limit of ${MOST_MB.file} MB for an attachment.`);
  }
  const head = readAt(0, HEAD_BYTES);
  const mediaType = mediaTypeOf(head);
  if (head.includes("version https://git-lfs.")) throw refuse('is a Git LFS pointer. Fetch it with "git lfs pull".');
  if (!mediaType) throw refuse("is not a PNG, JPEG, WebP, GIF or PDF, by its content. Only those can be attached.");
  let extent: Extent | undefined = isImage(mediaType) ? sizeOfImage(mediaType, head, readAt) : undefined;
  if (isImage(mediaType) && !extent) throw refuse("is damaged: the image has no size.");

  const name = given ?? mediaType.replace("application", "document").replace("/", ".");
  let known: string | undefined;
  const read = () => {
    const all = readAll();
    // What was checked must be what is sent, and what was hashed.
    const isAsChecked = all?.length === bytes && head.equals(all.subarray(0, head.length));
    const now = all && isAsChecked ? hash("sha256", all).slice(0, 32) : UNREADABLE;
    known ??= now;
    return now === known && now !== UNREADABLE ? all : undefined;
  };
  return {
    name,
    mediaType,
    bytes,
    path,
    hash() {
      if (known === undefined) read();
      return known ?? UNREADABLE;
    },
    extent: () => (extent ??= { pages: countPages(read() ?? head) }),
    base64() {
      const all = read();
      if (!all) throw new CaseError("invalid_case", `${name} changed or went during the run. Run the case again.`);
      return all.toString("base64");
    },
  };
}

const MOST_MB = { file: 20, case: 50 };

const UNREADABLE = "unreadable";

/** From a data URL, or from the path that `atPath` opens. */
export function attachmentNamed(written: string, atPath: (path: string) => Attachment): Attachment {
  if (DATA_URL.test(written)) return inlineAttachment(written);
  refuseAddress(written);
  return atPath(withoutScheme(written));
}

/** A data URL, or bare base64. */
export function inlineAttachment(data: string, name?: string): Attachment {
  // A template may put the prefix before a variable that has it already.
  const base64 = data.replace(DATA_URL, "").replace(DATA_URL, "");
  const readAll = () => Buffer.from(base64, "base64");
  const all = readAll();
  return withBuffer(all, { name, readAll });
}

/** Apart, so that no closure which outlives the check holds the decoded bytes. */
function withBuffer(all: Buffer, source: Pick<ByteSource, "name" | "readAll">): Attachment {
  const readAt: ReadAt = (start, length) => Buffer.from(all.subarray(start, start + length));
  return openAttachment({ ...source, bytes: all.length, readAt });
}

export const DATA_URL = /^\s*data:[^,]{0,100};base64,/i;

/** Throws a `UsageError` for more than one call can carry. */
export function refuseTooMuch(attachments: Attachment[]): void {
  const total = attachments.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= MOST_MB.case * 2 ** 20) return;
  throw new UsageError(
    `These attachments come to ${formatBytes(total)}, over the limit of ${MOST_MB.case} MB for a case.`,
  );
}

/** Throws a `UsageError` for an address, whose content could change with no result going stale. */
export function refuseAddress(written: string): void {
  if (!/^(?!file:)[a-z][a-z\d+]+:\/\//i.test(written)) return;
  throw new UsageError("An attachment is not fetched from an address. Download it, and give its path.");
}
