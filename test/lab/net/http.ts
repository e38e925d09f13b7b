import { request as http, type IncomingHttpHeaders } from "node:http";
import { request as https, type RequestOptions } from "node:https";
import type { Readable } from "node:stream";

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** The `buffer` of node:stream/consumers goes through a Blob, which costs more than the rest of a small request. */
export async function bodyOf(message: Readable): Promise<Buffer> {
  return Buffer.concat(await message.toArray());
}

/** One request, with the whole reply. */
export function exchange(url: string, options: RequestOptions = {}, body?: Buffer | string): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http)(url, options, (response) => {
      const { statusCode: status = 0, headers } = response;
      bodyOf(response).then((body) => resolve({ status, headers, body }), reject);
    });
    // Node.js frames the body of a DELETE only when told its length.
    if (body?.length) request.setHeader("content-length", Buffer.byteLength(body));
    request.on("error", reject).end(body);
  });
}

export function jsonResponse(status: number, body: unknown, headers: IncomingHttpHeaders = {}): HttpResponse {
  return {
    status,
    headers: { "content-type": "application/json", ...headers },
    body: Buffer.from(JSON.stringify(body)),
  };
}

export function textResponse(status: number, text: string, type = "text/plain"): HttpResponse {
  return { status, headers: { "content-type": type }, body: Buffer.from(text) };
}
