/** Running a playbook's step in a terminal of its own. */

import { mkdtempSync, rmSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Terminal, type TerminalOptions, ThemeIcon, window } from "vscode";
import type { Launch } from "./runs";

// The step comes in a file, since VS Code expands its own variables, such as `${file}`, in arguments. The exit
// status goes back as a file's name, so that the terminal can stay open on the output.
const RUNNER = `trap : INT
printf '\\033[2m%s\\033[0m\\n' "$(cat "$0/shown")"
(eval "$POSTIL_RESTORE"; unset POSTIL_RESTORE; . "$0/step")
code=$?
: > "$0/exit-$code"
printf '\\n\\033[2mExit status %s. Press Enter to close.\\033[0m' $code
read -r line`;

const WINDOWS_RUNNER = `Get-Content "$PSScriptRoot/shown"
& (Get-Process -Id $PID).Path -NoProfile -File "$PSScriptRoot/step.ps1"
$code = $LASTEXITCODE
$null = New-Item "$PSScriptRoot/exit-$code"
Read-Host "Exit status $code. Press Enter to close"`;

/** The terminal of the last command that succeeded. One that failed stays, for its output. */
let finished: Terminal | undefined;

/** Gives the exit status, or nothing if the terminal was closed first. */
export function runInTerminal(name: string, command: Launch): Promise<number | undefined> {
  const { argv, script, environment, cwd } = command;
  const folder = mkdtempSync(join(tmpdir(), "postil-"));
  const file = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  file("shown", script);
  // It expands them in the environment's values too, so a value that it would change is set again. That goes
  // through a variable, with `${` broken up: a value may be a secret, which no file may hold.
  const restored = Object.entries(environment)
    .filter(([, value]) => value.includes("${"))
    .map((pair) => `export ${quoted(pair.join("=")).replaceAll("${", () => "$''{")}`);
  const isPowerShell = argv.includes("-Command");
  const onWindows = isPowerShell && process.platform === "win32";
  if (onWindows) file("step.ps1", `\ufeff${argv.at(-1) ?? ""}`);
  else file("step", `exec ${argv.map(quoted).join(" ")}\n`);
  return watched(folder, {
    name,
    cwd,
    env: { ...environment, POSTIL_RESTORE: restored.join("\n") },
    shellPath: isPowerShell && !onWindows ? "/bin/sh" : argv[0],
    shellArgs: onWindows ? ["-NoProfile", "-File", file("run.ps1", WINDOWS_RUNNER)] : ["-c", RUNNER, folder],
    iconPath: new ThemeIcon("checklist"),
    isTransient: true,
  });
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function watched(folder: string, options: TerminalOptions): Promise<number | undefined> {
  return new Promise((resolve) => {
    const end = (status?: number) => {
      watcher.close();
      closing.dispose();
      rmSync(folder, { recursive: true, force: true });
      if (status === 0) finished = terminal;
      resolve(status);
    };
    const watcher = watch(folder, (_, file) => {
      if (file?.startsWith("exit-")) end(Number(file.slice("exit-".length)));
    });
    const closing = window.onDidCloseTerminal((closed) => {
      if (closed === terminal) end();
    });
    const terminal = window.createTerminal(options);
    terminal.show();
    finished?.dispose();
  });
}
