import { createHash } from "node:crypto";
import { UserError } from "../support/user-error.ts";
import type { MappingKey } from "./mapping.ts";

export const OWNERS_ANNOTATION = "terraform-provider-eks/owners";
/** What Kubernetes allows for all of an object's annotations together, keys included. */
export const MAX_ANNOTATION_BYTES = 256 * 1024;
const FORMAT_VERSION = 1;

type Annotations = Readonly<Record<string, string>>;
type Claims = ReadonlyMap<string, readonly string[]>;

/** Entries are named by 66 bits of a hash, because 5,000 ARNs would not fit in an annotation. */
function digestOf(key: MappingKey): string {
  return createHash("sha256").update(key).digest("base64url").slice(0, 11);
}

/**
 * Who has claimed each entry, earliest first. Stored as `{"version":1,"claims":{"OWNER OWNER":"DIGEST DIGEST"}}`:
 * entries with the same owners share a line.
 */
export class Ownership {
  private constructor(
    private readonly claims: Claims,
    /** `damaged` reads as no annotation. `newer` is never written over. */
    readonly condition: "sound" | "damaged" | "newer" = "sound",
  ) {}

  static read(annotations: Annotations): Ownership {
    const text = annotations[OWNERS_ANNOTATION];
    const claims = new Map<string, readonly string[]>();
    if (text === undefined) return new Ownership(claims);
    try {
      const stored: { version: number; claims: Record<string, string> } = JSON.parse(text);
      if (stored.version > FORMAT_VERSION) return new Ownership(claims, "newer");
      if (stored.version !== FORMAT_VERSION) return new Ownership(claims, "damaged");
      for (const [ownerList, digests] of Object.entries(stored.claims)) {
        const owners = ownerList.split(" ");
        for (const digest of digests.split(" ")) claims.set(digest, owners);
      }
      return new Ownership(claims);
    } catch {
      return new Ownership(new Map(), "damaged");
    }
  }

  ownersOf(key: MappingKey): readonly string[] {
    return this.claims.get(digestOf(key)) ?? [];
  }

  /** `owner` ends up with exactly `owned`. All earlier claims on `cleared` lapse first. */
  assign(owner: string, owned: Iterable<MappingKey>, cleared: Iterable<MappingKey>): Ownership {
    if (this.condition === "newer") {
      throw new UserError("aws-auth is managed by a newer provider", {
        reason: `The annotation ${OWNERS_ANNOTATION} has a format that this release does not know, so nothing was written.`,
        nextStep: "Upgrade the provider.",
      });
    }
    const claims = new Map(this.claims);
    for (const key of cleared) claims.delete(digestOf(key));
    const kept = new Set(Array.from(owned, digestOf));
    for (const [digest, owners] of claims) {
      if (kept.has(digest) || !owners.includes(owner)) continue;
      const others = owners.filter((other) => other !== owner);
      if (others.length > 0) claims.set(digest, others);
      else claims.delete(digest);
    }
    for (const digest of kept) {
      const owners = claims.get(digest) ?? [];
      if (!owners.includes(owner)) claims.set(digest, [...owners, owner]);
    }
    return new Ownership(claims);
  }

  /** The same claims always give the same text, so that comparing text says whether a write is needed. */
  writeTo(annotations: Annotations): Annotations {
    const byOwners = new Map<string, string[]>();
    for (const [digest, owners] of this.claims) {
      const ownerList = owners.join(" ");
      const digests = byOwners.get(ownerList) ?? [];
      digests.push(digest);
      byOwners.set(ownerList, digests);
    }
    const { [OWNERS_ANNOTATION]: _replaced, ...others } = annotations;
    if (byOwners.size === 0) return others;
    const claims = [...byOwners.keys()].sort().map((owners) => [owners, byOwners.get(owners)?.sort().join(" ")]);
    const text = JSON.stringify({ version: FORMAT_VERSION, claims: Object.fromEntries(claims) });
    return assertFits({ ...others, [OWNERS_ANNOTATION]: text });
  }
}

function assertFits(annotations: Annotations): Annotations {
  const bytes = Object.entries(annotations).reduce((sum, [key, text]) => sum + key.length + Buffer.byteLength(text), 0);
  if (bytes <= MAX_ANNOTATION_BYTES) return annotations;
  throw new UserError("aws-auth's annotations are too large", {
    reason: `With its list of owners, aws-auth would have ${bytes} bytes of annotations, and Kubernetes allows ${MAX_ANNOTATION_BYTES} (256 KiB). Nothing was written.`,
    nextStep: "Remove annotations that are not needed, such as kubectl.kubernetes.io/last-applied-configuration.",
  });
}
