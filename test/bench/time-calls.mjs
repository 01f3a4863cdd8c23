export const seconds = {};

export async function time(name, call) {
  const started = performance.now();
  const result = await call();
  seconds[name] = (performance.now() - started) / 1000;
  return result;
}
