import { createServer } from "node:http";
import { expect, test } from "vitest";
import { startLab } from "../../support/index.ts";
import { exchange } from "../net/http.ts";
import { LOOPBACK, serve } from "../net/listen.ts";

test("a server of the lab sets no time after which it closes an idle connection", async () => {
  const server = createServer((_, response) => response.end());

  const { headers } = await exchange(`http://${LOOPBACK}:${await serve(await startLab(), server)}`);

  expect([headers.connection, headers["keep-alive"]]).toEqual(["keep-alive", undefined]);
});
