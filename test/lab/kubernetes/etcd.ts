import { Agent } from "node:http";
import { exchange } from "../net/http.ts";

const TRANSACTION_LIMIT = 128;
const encode = (text: string) => Buffer.from(text).toString("base64");

function prefixRange(prefix: string) {
  const successor = prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
  return { key: encode(prefix), range_end: encode(successor) };
}

/** etcd's JSON gateway, for bulk changes behind the API server's back. */
export class Etcd {
  readonly #agent = new Agent({ keepAlive: true });

  constructor(readonly url: string) {}

  /** It changes with every write. */
  async revision(): Promise<string> {
    return (await this.#call("range", { key: encode("/") })).header.revision;
  }

  async keys(prefix: string): Promise<string[]> {
    const { kvs = [] }: { kvs?: { key: string }[] } = await this.#call("range", {
      ...prefixRange(prefix),
      keys_only: true,
    });
    return kvs.map(({ key }) => Buffer.from(key, "base64").toString());
  }

  put(entries: [key: string, value: string][]): Promise<void> {
    return this.#commit(entries.map(([key, value]) => ({ request_put: { key: encode(key), value: encode(value) } })));
  }

  delete(keys: string[]): Promise<void> {
    return this.#commit(keys.map((key) => ({ request_delete_range: { key: encode(key) } })));
  }

  async #commit(operations: object[]): Promise<void> {
    for (let start = 0; start < operations.length; start += TRANSACTION_LIMIT) {
      await this.#call("txn", { success: operations.slice(start, start + TRANSACTION_LIMIT) });
    }
  }

  async #call(method: string, request: object) {
    const options = { method: "POST", agent: this.#agent };
    const { status, body } = await exchange(`${this.url}/v3/kv/${method}`, options, JSON.stringify(request));
    if (status !== 200) throw new Error(`etcd answered ${method} with ${status}: ${body}`);
    return JSON.parse(body.toString());
  }
}
