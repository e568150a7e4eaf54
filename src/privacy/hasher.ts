import { createHmac, hash } from "node:crypto";
import type { Digest } from "../model/facts.js";
import { writeUtf8 } from "../model/utf8.js";

const BLOCK_BYTES = 64;
const SCRATCH_BYTES = 1 << 20;
const DIGEST_CHARS = 12;
const VIEWS_KEPT = 1024;
const NO_DIGEST = "" as Digest;

function shorten(hmac: string): Digest {
  return hmac.slice(0, DIGEST_CHARS) as Digest;
}

/**
 * HMAC-SHA256 (RFC 2104), cut to 72 bits. `createHmac` costs 3 µs before its first byte, which is most of the work
 * on a small span; two one-shot hashes over reused buffers give the same value in half that.
 */
export class Hasher {
  private readonly inner = Buffer.alloc(BLOCK_BYTES + SCRATCH_BYTES);
  private readonly outer = Buffer.alloc(BLOCK_BYTES + 32);
  /** The start of `inner`, by the size of its text. */
  private readonly views = new Array<Uint8Array | undefined>(VIEWS_KEPT).fill(undefined);

  constructor(private readonly key: Uint8Array) {
    const block = key.length > BLOCK_BYTES ? hash("sha256", key, "buffer") : key;
    for (let index = 0; index < BLOCK_BYTES; index++) {
      this.inner[index] = (block[index] ?? 0) ^ 0x36;
      this.outer[index] = (block[index] ?? 0) ^ 0x5c;
    }
  }

  digest(text: string): Digest {
    return this.measure(text).digest;
  }

  /**
   * The digest of both texts in a row, and their UTF-8 size, which encoding them gives for free. Passing a long text
   * apart saves copying it into a joined string.
   */
  measure(text: string, more = ""): { digest: Digest; size: number } {
    if ((text.length + more.length) * 3 > SCRATCH_BYTES) {
      const whole = createHmac("sha256", this.key).update(text).update(more).digest("base64url");
      return { digest: shorten(whole), size: Buffer.byteLength(text) + Buffer.byteLength(more) };
    }
    let size = writeUtf8(this.inner, text, BLOCK_BYTES);
    if (more !== "") size += writeUtf8(this.inner, more, BLOCK_BYTES + size);

    const message = this.views[size] ?? new Uint8Array(this.inner.buffer, 0, BLOCK_BYTES + size);
    if (size < VIEWS_KEPT) this.views[size] = message;
    const innerHash = hash("sha256", message, "binary");
    for (let index = 0; index < 32; index++) this.outer[BLOCK_BYTES + index] = innerHash.charCodeAt(index);
    return { digest: shorten(hash("sha256", this.outer, "base64url")), size };
  }
}

/** For `hash_inputs: false`: sizes are still measured, and no digest is made. */
export class SizeOnlyHasher extends Hasher {
  constructor() {
    super(new Uint8Array(0));
  }

  override digest(): Digest {
    return NO_DIGEST;
  }

  override measure(text: string, more = ""): { digest: Digest; size: number } {
    return { digest: NO_DIGEST, size: Buffer.byteLength(text) + Buffer.byteLength(more) };
  }
}
