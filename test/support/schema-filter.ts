import { once } from "node:events";
import {
  type ClientHttp2Session,
  connect,
  createServer,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import { createConnection } from "node:net";
import { buffer } from "node:stream/consumers";
import protobuf from "protobufjs";

interface Options {
  /** The Unix sockets on which the filter and the provider listen. */
  socket: string;
  target: string;
  /** Processes of one executable share their answers. */
  executable: string;
  isWanted(type: string): boolean;
}

/** A field of a reply, with its name if it is an entry of a map. */
interface Field {
  name: string | undefined;
  bytes: Uint8Array;
}

const SCHEMA_CALLS = /\/(GetSchema|GetResourceIdentitySchemas)$/;
/** gRPC puts a flag and a length before each message. */
const PREFIX_BYTES = 5;
const MAP_KEY_TAG = 0x0a;

const schemas = new Map<string, Promise<Field[]>>();

/** Passes a provider's calls on untouched, but leaves unwanted types out of its schemas. Gives a function that stops it. */
export async function startSchemaFilter({ socket, target, executable, isWanted }: Options): Promise<() => void> {
  const provider = connect("http://localhost", { createConnection: () => createConnection(target) });
  provider.on("error", () => {});
  const server = createServer().on("stream", (stream: ServerHttp2Stream, headers) => {
    stream.on("error", () => {});
    if (provider.destroyed) return stream.destroy();
    if (!SCHEMA_CALLS.test(headers[":path"] ?? "")) return forward(stream, headers, provider);
    const key = `${executable} ${headers[":path"]}`;
    const fields = schemas.get(key) ?? fetchFields(headers, provider);
    schemas.set(key, fields);
    fields
      .then((all) =>
        reply(
          stream.resume(),
          all.filter(({ name }) => name === undefined || isWanted(name)),
        ),
      )
      .catch((error) => {
        schemas.delete(key);
        stream.destroy(error);
      });
  });
  await once(server.listen(socket), "listening");
  return () => {
    server.close();
    provider.destroy();
  };
}

function forward(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, provider: ClientHttp2Session): void {
  const call = provider.request(headers);
  let trailers = {};
  call.on("response", (response) => {
    // A call that fails at once has its status in the headers, and no trailers.
    const hasEnded = "grpc-status" in response;
    if (!stream.destroyed) stream.respond(response, { endStream: hasEnded, waitForTrailers: !hasEnded });
    call.pipe(stream);
  });
  call.on("trailers", (received) => {
    trailers = received;
  });
  call.on("error", (error) => stream.destroy(error));
  stream.on("wantTrailers", () => stream.sendTrailers(trailers));
  stream.on("close", () => call.destroy());
  stream.pipe(call);
}

async function fetchFields(headers: IncomingHttpHeaders, provider: ClientHttp2Session): Promise<Field[]> {
  const message = (await buffer(provider.request(headers).end(Buffer.alloc(PREFIX_BYTES)))).subarray(PREFIX_BYTES);
  const fields: Field[] = [];
  for (const reader = protobuf.Reader.create(message); reader.pos < reader.len; ) {
    const start = reader.pos;
    reader.uint32();
    const content = protobuf.Reader.create(reader.bytes());
    const name = content.len > 0 && content.uint32() === MAP_KEY_TAG ? content.string() : undefined;
    fields.push({ name, bytes: message.subarray(start, reader.pos) });
  }
  return fields;
}

function reply(stream: ServerHttp2Stream, fields: Field[]): void {
  const message = Buffer.concat([Buffer.alloc(PREFIX_BYTES), ...fields.map(({ bytes }) => bytes)]);
  message.writeUInt32BE(message.length - PREFIX_BYTES, 1);
  stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
  stream.end(message);
}
