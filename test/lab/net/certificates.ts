import "reflect-metadata";
import { KeyObject, randomBytes, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { Lifetime } from "../lifetime.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

export interface KeyPair {
  key: string;
  cert: string;
}

export interface Authority {
  /** PEM. */
  certificate: string;
  issue(names: string[]): Promise<KeyPair>;
}

const spare: Authority[] = [];

/** A cluster's CA. Certificates are slow to make, so once its lab has closed it serves another, with those that it issued. */
export async function leaseAuthority(lifetime: Lifetime): Promise<Authority> {
  const authority = spare.pop() ?? remembering(await createAuthority("kubernetes"));
  lifetime.onEnd(() => spare.push(authority));
  return authority;
}

function remembering({ certificate, issue }: Authority): Authority {
  const issued: Record<string, Promise<KeyPair>> = {};
  return { certificate, issue: (names) => (issued[names.join()] ??= issue(names)) };
}

export async function createAuthority(commonName: string): Promise<Authority> {
  const keys = await generateKeys();
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...commonFields(),
    name: `CN=${commonName}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  return {
    certificate: `${root.toString("pem")}\n`,
    async issue(names) {
      const { publicKey, privateKey } = await generateKeys();
      const leaf = await x509.X509CertificateGenerator.create({
        ...commonFields(),
        subject: "CN=lab-server",
        issuer: root.subject,
        publicKey,
        signingKey: keys.privateKey,
        extensions: [
          new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
          new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
          // Every cluster's CA has the same name, so a bundle of two is told apart by key.
          await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
        ],
      });
      const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" }).toString();
      return { key, cert: `${leaf.toString("pem")}\n` };
    },
  };
}

function generateKeys() {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function commonFields() {
  return {
    serialNumber: `01${randomBytes(8).toString("hex")}`,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 30 * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
}
