import { messageOf, UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isContainer, isRecord, jsonIn, stringIn } from "../../core/loose-json.js";
import { listSome } from "../../core/wording.js";
import { fieldWhere, plainName } from "../columns/column-names.js";
import type { Files } from "../suite-file.js";
import { dataIn, type Fields, type LogRecord, readRecords, type Watch } from "./log-records.js";
import { type Call, isMessage, readCall, refuseCall } from "./read-call.js";
import { callInSpan, spanIdOf } from "./telemetry.js";

export interface Conversation extends Call {
  line: number;
  /** Its turns were logged one by one under a session's id, so the app remembers them for itself. */
  isSession?: boolean;
}

interface LogListener extends Watch {
  /** `requests` of the log went into it. */
  onConversation(conversation: Conversation, kind: string, requests: number): void;
  /** A span or a run that is no model call, such as a tool's. */
  onOther(): void;
  onUnread(line: number, why: string): void;
}

/** Reads the conversations in a log of any kind that we know. Each record is told by its own shape. */
export async function readLog(path: string, files: Files, listener: LogListener): Promise<void> {
  /** Records that belong together, by their span, trace or session. They stand near one another, so few are held. */
  const groups = new Map<string, { members: Member[]; line: number; finish: Finish }>();
  const close = (count: number) => {
    for (const [key, { members, line, finish }] of groups) {
      if (count-- <= 0) break;
      groups.delete(key);
      held -= members.length;
      attempt(line, () => finish(members, line));
    }
  };
  let held = 0;
  const hold = (key: string, member: Member, finish: Finish) => {
    const group = groups.get(key) ?? { members: [], line: member.line, finish };
    group.members.push(member);
    groups.set(key, group);
    if (++held > MOST_HELD) close(groups.size / 4);
  };
  const attempt = (line: number, read: () => void) => {
    try {
      read();
    } catch (thrown) {
      listener.onUnread(line, messageOf(thrown));
    }
  };
  const give = (call: Call | undefined, line: number, kind: string, requests = 1) => {
    if (!call) throw new UsageError("Its input was not logged.");
    refuseCall(call);
    listener.onConversation({ ...call, line }, kind, requests);
  };

  const finishSpan: Finish = (members, first) => {
    const call = callInSpan(members.map(({ data }) => data));
    if (!call) return listener.onOther();
    if (!call.input) throw new UsageError(NOT_CAPTURED);
    give(readCall(call, true), first, "OpenTelemetry");
  };
  /** A trace's model calls say all that its root does, and more. */
  const finishTrace: Finish = (members) => {
    const hasCalls = members.some(({ data }) => isModelCall(data));
    for (const { data, line } of members) {
      if (!(hasCalls ? isModelCall(data) : isRoot(data))) listener.onOther();
      else attempt(line, () => give(readCall(unquoted(data), true), line, tracerOf(data) as string));
    }
  };
  const finishMessages: Finish = (members, first) =>
    give(readCall({ messages: inTimeOrder(members).map(({ data }) => data) }), first, "messages");
  const finishSession: Finish = (members, first) => {
    // So many are a job's or a device's requests, and no conversation.
    if (members.length > MOST_TURNS) {
      for (const { call, line } of members) attempt(line, () => give(call, line, "rows"));
      return;
    }
    const calls = inTimeOrder(members).map(({ call }) => call as Call);
    const messages = calls.flatMap((call, at) => call.messages.filter(({ role }) => at === 0 || role !== "system"));
    const whole = { ...calls[0], messages, isSession: calls.length > 1 };
    give(whole, first, "rows", calls.length);
  };

  let [looseSpans, chats] = [0, 0];
  const read = (data: unknown, { line, list }: LogRecord, depth: number): unknown => {
    const inner = (value: unknown) => attempt(line, () => read(value, { line }, depth + 1));
    if (Array.isArray(data)) return data.some(isMessage) ? inner({ messages: data }) : data.forEach(inner);
    if (!isRecord(data)) throw new UsageError("It is no object.");
    const span = spanIdOf(data);
    if (span !== undefined) {
      const isLoose = !/[^0x]/.test(span);
      hold(`span ${isLoose ? looseSpans : span}`, { data, line }, finishSpan);
      // Events that were logged outside any span end with their reply.
      if (isLoose && asText(data).includes("gen_ai.choice")) looseSpans++;
      return;
    }
    if (tracerOf(data)) {
      hold(`trace ${asText(data.traceId ?? data.trace_id ?? data.id ?? line)}`, { data, line }, finishTrace);
      return [data.observations, data.child_runs].flat().filter(isRecord).forEach(inner);
    }
    if (isMessage(data)) {
      if (data.role === "system") chats++;
      return hold(`messages ${sessionOf(data) ?? [list, chats]}`, { data, line }, finishMessages);
    }
    const { level, levelname, severity, message, msg, ...rest } = data;
    const isLogger = /^(trace|debug|info|warn|error|fatal|critical|[1-6]0$)/i.test(
      asText(level ?? levelname ?? severity ?? ""),
    );
    const logged = isLogger && (isRecord(message) ? message : dataIn(stringIn(message ?? msg)));
    if (logged) return inner(logged);
    // A logger's "message" is its own remark, unless a reply stands beside it.
    const whole = readCall(data);
    const call = isLogger && whole?.messages.length === 1 ? readCall(rest) : whole;
    const session = call?.isBare && sessionOf(data);
    if (call && session) return hold(`session ${session}`, { data, line, call }, finishSession);
    if (call) return give(call, line, call.isBare ? "rows" : "messages");
    const holdsRecords = (key: string) => (isLogger ? readCall(fieldsOf(data[key])) : LISTS.test(plainName(key)));
    const lists = Object.keys(data).filter((key) => isContainer(data[key]) && holdsRecords(key));
    if (lists.length > 0 && depth < 20) return inner(lists.map((key) => data[key]));
    if (isLogger) return listener.onOther();
    const keys = listSome(Object.keys(data).map((key) => `"${key}"`));
    throw new UsageError(`It has no prompt and no messages${keys && `, under ${keys}`}.`);
  };

  const take = (record: LogRecord) =>
    record.flaw
      ? listener.onUnread(record.line, record.flaw)
      : attempt(record.line, () => read(record.data, record, 0));
  await readRecords(path, files, take, listener);
  close(groups.size);
}

type Member = { data: Fields; line: number; call?: Call };
type Finish = (members: Member[], firstLine: number) => void;

const [MOST_HELD, MOST_TURNS] = [4000, 30];

/** Where exports and OTLP keep their records. */
const LISTS =
  /^(data|items|rows|records|results|entries|examples|batches|conversations|requests|runs|traces?|observations|(resource|scope|instrumentationlibrary)?(spans|logs)|logrecords)$/;

const NOT_CAPTURED =
  "This model call was traced without its messages. Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and export the log records too.";

function tracerOf(record: Fields): "LangSmith" | "Langfuse" | undefined {
  if ("run_type" in record) return "LangSmith";
  const isObservation = "type" in record && ("traceId" in record || "trace_id" in record) && !isMessage(record);
  const isTrace = "input" in record && ["bookmarked", "htmlPath", "observations"].some((key) => key in record);
  return isTrace || (isObservation && ("input" in record || "startTime" in record)) ? "Langfuse" : undefined;
}

/** In an export's table a text is JSON too. */
function unquoted(record: Fields): Fields {
  const plain = (value: unknown) => (stringIn(value)[0] === '"' ? (jsonIn(value as string) ?? value) : value);
  return { ...record, input: plain(record.input), output: plain(record.output) };
}

const isModelCall = ({ run_type, type }: Fields) => /^(llm|chat_model|generation)$/i.test(stringIn(run_type ?? type));

const isRoot = (record: Fields) =>
  !(record.parent_run_id || record.parentObservationId || record.parent_observation_id) &&
  !/tool|retriever|embedding|event/i.test(stringIn(record.run_type ?? record.type)) &&
  Boolean(record.inputs ?? record.input);

const textNamed = (record: Fields, name: RegExp) =>
  asText(fieldWhere(record, (key) => name.test(plainName(key))) ?? "");

const sessionOf = (record: Fields) => textNamed(record, /^(session|conversation|thread|chat)id$/) || undefined;

/** Exports often list the newest first. */
function inTimeOrder(members: Member[]): Member[] {
  const timeOf = ({ data }: Member) => {
    const time = textNamed(data, /^(time(stamp)?|ts|date(time)?|created(at)?|turn(index|number)?)$/);
    return Number(time) || (/^\d{4}-/.test(time) ? Date.parse(time) : 0) || 0;
  };
  return members.toSorted((a, b) => timeOf(a) - timeOf(b));
}
