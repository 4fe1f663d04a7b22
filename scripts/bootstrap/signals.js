import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"];
const parent = process.ppid;

/**
 * Calls `listener` on each request to stop, until the returned function is called. A parent that
 * is killed outright forwards nothing, so its disappearance counts as a SIGTERM.
 * @param {(signal: NodeJS.Signals) => void} listener
 */
function onStopRequest(listener) {
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    listener("SIGTERM");
  }, 200);
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return () => {
    clearInterval(watch);
    for (const signal of STOP_SIGNALS) process.off(signal, listener);
  };
}

/**
 * Ends this process by `signal`, which is how a shell tells an interruption from a failure.
 * @param {NodeJS.Signals} signal
 * @returns {never}
 */
function dieBy(signal) {
  process.kill(process.pid, signal);
  // Node ignores a few signals, such as SIGPIPE.
  process.exit(128 + constants.signals[signal]);
}

/**
 * Runs `work`. A request to stop aborts it, lets it tidy up, and then ends this process.
 * @template T
 * @param {(stop: AbortSignal) => Promise<T>} work
 */
export async function interruptible(work) {
  const stop = new AbortController();
  const release = onStopRequest((signal) => stop.abort(signal));
  try {
    return await work(stop.signal);
  } finally {
    release();
    if (stop.signal.aborted) dieBy(stop.signal.reason);
  }
}

/**
 * Lets `program` take this process's place: it gets the terminal and the signals, and this process
 * ends as it does. Unlike with execve, something stays behind to notice that npm was killed.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Promise<never>}
 */
export async function handOver(program, args, env) {
  const release = onStopRequest((signal) => child.kill(signal));
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const [code, signal] = await once(child, "exit").finally(release);
  return signal ? dieBy(signal) : process.exit(code);
}
