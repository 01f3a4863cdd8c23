import { homedir } from "node:os";
import { join } from "node:path";

const TOOLS = process.env.EVALLENS_TEST_TOOLS ?? join(homedir(), ".cache", "evallens");

/** The real programs that tests run against, and where `npm test` installs them from conda-forge. */
export const CODE_SERVER = { spec: "code-server=4.114.0", prefix: join(TOOLS, "code-server"), program: "bin/node" };
export const LLAMA_CPP = { spec: "llama.cpp=*=cpu*", prefix: join(TOOLS, "llama"), program: "bin/llama-server" };
