import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { requester } from "../network/http-fetch.js";
import { statOf } from "../scripts/file-state.js";
import { WINDOWS } from "../scripts/kill-tree.js";
import type { Line } from "./protocol.js";
import { relay } from "./relay.js";

/**
 * The hook for a command: the SDKs' base-URL variables lead to a server on loopback. Each case gets addresses of its own,
 * which cannot be guessed, lead only to the base URL that they replace, and end with the case.
 */
export class CommandRelay {
  private readonly routes = new Map<string, { line: Line; base: URL; isDefault: boolean }>();
  private readonly server = createServer({ requestTimeout: 0 }, (incoming, outgoing) =>
    this.serve(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  private listening: Promise<unknown> | undefined;
  private readonly ownText: string;
  private readonly ca: string[] | undefined;

  /** `files` are the command's own. */
  constructor(
    private readonly env: NodeJS.ProcessEnv,
    cwd: string,
    files: string[],
  ) {
    const folders = new Set([cwd, ...files.map(dirname)].filter((folder) => statOf(folder)?.isDirectory()));
    const dotEnvs = [...folders].flatMap((folder) =>
      readdirSync(folder).flatMap((name) =>
        /^\.env(?!.*(template|example|sample))/.test(name) ? join(folder, name) : [],
      ),
    );
    this.ownText = [...files, ...dotEnvs]
      .map(textIn)
      .join("\n")
      .replace(/^\s*#.*/gm, "");
    const own = CERTIFICATES.flatMap((name) => env[name] || []).map(textIn);
    this.ca = own.length > 0 ? [...rootCertificates, ...own] : undefined;
  }

  /** The variables that send one case's calls here, and the way to take them back. */
  async open(line: Line, standIns: Record<string, string>) {
    const bases = this.basesIn({ ...this.env, ...standIns });
    const variables = { ...standIns };
    const tokens: string[] = [];
    for (const { name, url, isDefault } of bases) {
      this.listening ??= once(this.server.listen(0, "127.0.0.1").unref(), "listening");
      await this.listening;
      const [token, base] = [randomUUID(), new URL(url)];
      this.routes.set(token, { line, base, isDefault });
      tokens.push(token);
      // Some SDKs add to an address only what it lacks, so it ends as it did.
      const path = base.pathname.replace(/^\/$/, url.endsWith("/") ? "/" : "");
      variables[name] = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${token}${path}${base.search}`;
    }
    if (tokens.length > 0 && PROXIES.some((name) => this.env[name])) {
      const direct = this.env.no_proxy || this.env.NO_PROXY;
      if (direct !== "*") variables.no_proxy = variables.NO_PROXY = direct ? `${direct},127.0.0.1` : "127.0.0.1";
    }
    const close = () => {
      for (const token of tokens) this.routes.delete(token);
    };
    return { variables, close, isTraced: tokens.length > 0 };
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** Only where we know the address that the command would have used, and can go there by the same way. */
  private basesIn(env: NodeJS.ProcessEnv) {
    const isRouted = (name: string) =>
      (env[name] || undefined) !== (process.env[name] || undefined) || (!env[name] && this.ownText.includes(name));
    if (PROXIES.some(isRouted)) return [];
    return BASE_URLS.flatMap(({ names, key, fallback }) => {
      const given = names.flatMap((name) => (env[name] ? { name, url: env[name], isDefault: false } : []));
      // A variable that we set would win over the command's own `.env`, or a default in its code.
      const mayChoose = names.some((name) => this.ownText.includes(name));
      if (given.length > 0 || !fallback || !key.some((name) => env[name]) || mayChoose) return given;
      return { name: names[0] as string, url: fallback, isDefault: true };
    }).filter(({ url }) => /^https?:\/\/[^@]+$/i.test(url) && URL.canParse(url));
  }

  private async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const [, token = "", rest = ""] = /^\/([\w-]+)(.*)/.exec(incoming.url ?? "") ?? [];
    const route = this.routes.get(token);
    if (!route) return void outgoing.writeHead(404).end();
    const { line, base, isDefault } = route;
    // Anthropic's SDK adds /v1 to its variable, and the AI SDK takes that for part of it.
    const path = isDefault && rest.startsWith("/messages") ? `/v1${rest}` : rest.replace(/^\/?/, "/");
    const url = new URL(base.origin + path);
    const request = await requester(url);
    const open = (headers: Record<string, string>) =>
      request({ method: incoming.method, headers: { ...headers, host: url.host }, ca: this.ca });
    await relay(line, url.href, [incoming, outgoing], open, () => outgoing.destroy());
  }
}

const BASE_URLS = [
  { names: ["OPENAI_BASE_URL", "OPENAI_API_BASE"], key: ["OPENAI_API_KEY"], fallback: "https://api.openai.com/v1" },
  {
    names: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
    key: ["ANTHROPIC_API_KEY"],
    fallback: "https://api.anthropic.com",
  },
  { names: ["GOOGLE_GEMINI_BASE_URL"], key: [] },
  ...["AZURE_OPENAI_ENDPOINT", "GROQ_BASE_URL", "LLM_BASE_URL"].map((name) => ({ names: [name], key: [] })),
] as { names: string[]; key: string[]; fallback?: string }[];

const PROXIES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].flatMap((name) =>
  WINDOWS ? name : [name, name.toLowerCase()],
);
const CERTIFICATES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

function textIn(path: string): string {
  const stats = statOf(path);
  return stats?.isFile() && stats.size < 2 ** 22 ? readFileSync(path, "utf8") : "";
}
