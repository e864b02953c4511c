// Starts `iop-lint --lsp`, which does all the work.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient, TransportKind } from "vscode-languageclient/node";

import { whyNotRunnable } from "./program";

let client: LanguageClient | undefined;

async function start(): Promise<void> {
  await deactivate();
  const settings = workspace.getConfiguration("iop-lint");
  const command = settings.get<string>("path", "iop-lint");
  const obstacle = await whyNotRunnable(command);
  if (obstacle !== undefined) {
    void window.showErrorMessage(obstacle);
    return;
  }
  client = new LanguageClient(
    "iop-lint",
    "iop-lint",
    { command, args: ["--lsp", ...settings.get<string[]>("arguments", [])], transport: TransportKind.stdio },
    { documentSelector: [{ scheme: "file", pattern: "**/*.{yaml,yml,json,tf,gotmpl,tftpl}" }] },
  );
  await client.start();
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(commands.registerCommand("iop-lint.restart", start));
  await start();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.needsStop()) {
    await running.stop();
  }
}
