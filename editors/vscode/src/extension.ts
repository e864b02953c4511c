// Starts `iop-lint --lsp`, which does all the work.

import { workspace } from "vscode";
import { LanguageClient, TransportKind } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const settings = workspace.getConfiguration("iop-lint");
  client = new LanguageClient(
    "iop-lint",
    "iop-lint",
    {
      command: settings.get<string>("path", "iop-lint"),
      args: ["--lsp", ...settings.get<string[]>("arguments", [])],
      transport: TransportKind.stdio,
    },
    { documentSelector: [{ scheme: "file", pattern: "**/*.{yaml,yml,json,tf,gotmpl,tftpl}" }] },
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
