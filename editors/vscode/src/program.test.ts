import assert from "node:assert/strict";
import { test } from "node:test";

import { whyNotRunnable } from "./program";

void test("a missing program names the setting and the command", async () => {
  assert.match((await whyNotRunnable("/no/such/iop-lint")) ?? "", /iop-lint\.path.*Restart Server/);
  assert.equal(await whyNotRunnable(process.execPath), undefined);
});
