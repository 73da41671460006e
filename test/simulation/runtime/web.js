// Bodies, compression and WebCrypto. Node's own finish on other threads, in an order that no seed decides.
import { createCipheriv, createDecipheriv, createHash, createHmac, hkdfSync } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";

const toArrayBuffer = (bytes) => new Uint8Array(bytes).buffer;

export async function bytesOf(content) {
  if (!content?.[Symbol.asyncIterator]) return Buffer.from(content ?? "");
  const chunks = [];
  for await (const chunk of content) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

/** A body that is known whole. It stands in for a stream, at a small part of the cost. */
class WholeStream {
  constructor(read) {
    this.read = read;
  }

  pipeThrough(transform) {
    if (transform.convert) return new WholeStream(async () => transform.convert(await this.read()));
    return ReadableStream.from(this).pipeThrough(transform);
  }

  getReader() {
    return ReadableStream.from(this).getReader();
  }

  async *[Symbol.asyncIterator]() {
    yield await this.read();
  }
}

export class CompressionStream {
  convert = (bytes) => gzipSync(bytes, { level: 1, memLevel: 1, windowBits: 9, chunkSize: 1024 });
}

export class DecompressionStream {
  convert = gunzipSync;
}

export class Blob {
  constructor(parts) {
    this.bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
    this.size = this.bytes.length;
  }

  async arrayBuffer() {
    return toArrayBuffer(this.bytes);
  }

  stream() {
    return new WholeStream(() => this.bytes);
  }
}

export class Response {
  #content;

  constructor(content, { status = 200, headers } = {}) {
    this.#content = content;
    this.status = status;
    this.headers = new Headers(headers);
  }

  get body() {
    return new WholeStream(() => bytesOf(this.#content));
  }

  async arrayBuffer() {
    return toArrayBuffer(await bytesOf(this.#content));
  }

  async text() {
    return typeof this.#content === "string" ? this.#content : (await bytesOf(this.#content)).toString();
  }

  async json() {
    return JSON.parse(await this.text());
  }
}

const TAG_BYTES = 16;

/** Only the algorithms that the product uses: SHA-256, HMAC, HKDF and AES-GCM. A key is its bytes. */
export const subtle = {
  digest: async (_, data) => toArrayBuffer(createHash("sha256").update(data).digest()),
  importKey: async (_, bytes) => bytes,
  sign: async (_, key, data) => toArrayBuffer(createHmac("sha256", key).update(data).digest()),
  deriveKey: async ({ salt, info }, key, { length }) => Buffer.from(hkdfSync("sha256", key, salt, info, length / 8)),
  async encrypt({ iv, additionalData }, key, data) {
    const cipher = createCipheriv("aes-256-gcm", key, iv).setAAD(additionalData);
    return toArrayBuffer(Buffer.concat([cipher.update(data), cipher.final(), cipher.getAuthTag()]));
  },
  async decrypt({ iv, additionalData }, key, data) {
    const cipher = createDecipheriv("aes-256-gcm", key, iv)
      .setAAD(additionalData)
      .setAuthTag(data.subarray(-TAG_BYTES));
    return toArrayBuffer(Buffer.concat([cipher.update(data.subarray(0, -TAG_BYTES)), cipher.final()]));
  },
};
