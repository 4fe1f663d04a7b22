import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { basename, delimiter, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Failure } from "./failure.js";

/**
 * @typedef {object} RunOptions
 * @property {string} [cwd]
 * @property {NodeJS.ProcessEnv} [env] Added to this process's variables.
 * @property {string} [input]
 * @property {boolean} [yields] Lowers its priority, so that the Workers, whose build ends on one core, get ahead.
 * @property {AbortSignal} [stop]
 * @property {(line: string) => void} [onProgress] Gets each line of stderr.
 *
 * @typedef {(program: string, args: string[], options?: RunOptions) => Promise<string>} Run
 */

/**
 * Runs a program out of sight and returns its stdout. If it fails, the error holds all it printed.
 * @type {Run}
 */
export async function run(program, args, { cwd, env, input, yields, stop, onProgress } = {}) {
  stop?.throwIfAborted();
  // In a process group of its own, so that stopping cargo also stops its compilers.
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  if (yields && child.pid) lowerPriority(child.pid);
  const stopGroup = () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGTERM");
    } catch {
      // The group has just ended by itself.
    }
  };
  stop?.addEventListener("abort", stopGroup);

  let stdout = "";
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
    output += text;
  });
  createInterface(child.stderr).on("line", (line) => {
    output += `${line}\n`;
    onProgress?.(line);
  });
  // A program that exits without reading its input is judged by its exit code.
  child.stdin.on("error", () => {}).end(input);

  const name = basename(program);
  const [code, signal] = await once(child, "close")
    .catch((error) => Promise.reject(new Failure(`cannot run ${name}: ${error.message}`)))
    .finally(() => stop?.removeEventListener("abort", stopGroup));
  stop?.throwIfAborted();
  if (code === 0) return stdout;
  throw new Failure(`${name} ${signal ? `was ended by ${signal}` : `exited with code ${code}`}`, { output });
}

/**
 * For a question that a program may be unable to answer: its stdout, or nothing.
 * @param {Promise<string>} running
 */
export function answerOf(running) {
  return running.then(
    (stdout) => stdout.trim(),
    (error) => (error instanceof Failure ? undefined : Promise.reject(error)),
  );
}

/**
 * Finds a program as a shell would: by its path if it has one, else on PATH.
 * @param {string} program
 */
export function which(program) {
  const folders = program.includes("/") ? ["."] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}

/** @param {string} folder */
export function putFirstOnPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

/** @param {number} pid */
function lowerPriority(pid) {
  try {
    const niceness = Math.min(getPriority() + 5, 19);
    setPriority(pid, niceness);
    // Linux may share the processor between sessions first, and the program has one of its own.
    writeFileSync(`/proc/${pid}/autogroup`, String(niceness));
  } catch {
    // It has ended already, or the system has no such setting. Only time is at stake.
  }
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
