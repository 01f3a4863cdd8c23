import spawn from "cross-spawn";

/** Runs a program in this terminal, and ends the script if it fails. */
export function runProgram(program: string, args: string[], { cwd = ".", allowed = [0] } = {}): void {
  const { status, error } = spawn.sync(program, args, { cwd, stdio: "inherit" });
  if (error) throw error;
  if (status === null || !allowed.includes(status)) process.exit(status ?? 1);
}
