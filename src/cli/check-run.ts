import { createReadStream } from "node:fs";
import { check, type Finding, type Report, RULES } from "../check/index.ts";
import { notAState, readState } from "../check/read.ts";
import { indent, quote } from "../support/hcl.ts";
import { lines } from "../support/lists.ts";
import { UserError } from "../support/user-error.ts";

export interface CheckOptions {
  readonly ignore?: readonly string[];
  readonly json?: boolean;
}

const LIMIT_MB = 256;
const MOST_ADDRESSES = 12;

export async function runCheck(file: string | undefined, { ignore = [], json }: CheckOptions): Promise<void> {
  const ids = RULES.map(({ id }) => id);
  const unknown = ignore.find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    throw new UserError("Unknown id", {
      reason: `No finding has the id ${quote(unknown)}.`,
      nextStep: "Give --ignore one of these:",
      details: lines(ids),
    });
  }
  const report = check(readState(await readInput(file === "-" ? undefined : file)), ignore);
  const { findings, notes } = report;
  console.log(json ? JSON.stringify({ findings, notes }, undefined, 2) : asText(report));
  process.exitCode = findings.length > 0 ? 2 : 0;
}

async function readInput(file: string | undefined): Promise<Buffer> {
  if (file === undefined && process.stdin.isTTY) throw notAState("There is no file or pipe to read a state from.");
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === undefined ? process.stdin : createReadStream(file, { highWaterMark: 2 ** 20 })) {
      size += chunk.length;
      if (size > LIMIT_MB * 2 ** 20) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw notAState(`${quote(file ?? "Standard input")} cannot be read: ${(error as Error).message}.`);
  }
  if (size > LIMIT_MB * 2 ** 20) {
    throw notAState(
      `It is larger than the limit of ${LIMIT_MB} MB.`,
      "If it is a state, take out its white space, as with `jq -c .`. Otherwise run:",
    );
  }
  return Buffer.concat(chunks);
}

function asText({ findings, notes, orders }: Report): string {
  const notJudged = notes.length > 0 ? [`Not judged:\n${lines(notes)}`] : [];
  if (findings.length > 0) {
    const count = findings.length === 1 ? "1 finding" : `${findings.length} findings`;
    return [
      ...findings.map(findingAsText),
      ...notJudged,
      `${count}. State records an edit only once it is applied, so apply before you check again.`,
    ].join("\n\n");
  }
  const order = orders.map(({ cluster, order }) => `The destroy of ${cluster} goes: ${order.join(", ")}.`);
  return [
    ["No findings.", ...(order.length > 0 ? order : ["This state has nothing of an EKS cluster."])].join("\n"),
    ...notJudged,
  ].join("\n\n");
}

function findingAsText({ id, addresses, message, fix }: Finding): string {
  return `${id}\n${lines(addresses, MOST_ADDRESSES)}\n\n${indent(message)}\n\n${indent(fix)}`;
}
