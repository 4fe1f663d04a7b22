import { spawn } from "node:child_process";

/**
 * Ends this process with its parent, and workerd with this process.
 *
 * Every write is on disk before it is acknowledged, so stopping needs no more than an exit. Miniflare kills
 * workerd on exit, but no code of ours runs after `kill -9`. For that case a shell waits on a pipe that only
 * this process holds open, and then kills the process group that this process leads.
 */
export function tieLifetimeToParent(): void {
  spawn("/bin/sh", ["-c", `read _; kill -s KILL -- -${process.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
  });

  const stop = () => process.exit(0);
  process.on("SIGTERM", stop);
  process.stdin.on("end", stop).resume();
}
