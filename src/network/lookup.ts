import dns from "node:dns";
import type { LookupFunction } from "node:net";

type Callback = Parameters<LookupFunction>[2];

/**
 * Callers share a look-up that is under way, and nothing is cached. A look-up cannot be cancelled and few run at once,
 * so behind a slow resolver our own probes would otherwise queue up until every one timed out.
 */
export function createSharedLookup(): LookupFunction {
  const waiting = new Map<string, Callback[]>();
  return (hostname, options, callback) => {
    const key = JSON.stringify([hostname, options]);
    const callbacks = waiting.get(key);
    if (callbacks) {
      callbacks.push(callback);
      return;
    }
    const all = [callback];
    waiting.set(key, all);
    dns.lookup(hostname, options, (...result) => {
      waiting.delete(key);
      for (const each of all) each(...result);
    });
  };
}
