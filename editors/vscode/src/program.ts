// The language client says only that it could not connect, so the program is tried first.

import { execFile } from "node:child_process";

export function whyNotRunnable(command: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(command, ["--version"], (error) => {
      const advice = 'Install it, or give its path in the setting iop-lint.path. Then run "iop-lint: Restart Server".';
      resolve(error ? `Cannot run ${command}. ${advice}` : undefined);
    });
  });
}
