const VERSION = ["--version"];
const EMBEDDED = "the lab will use its embedded Kubernetes API";
const minorOfOne =
  (oldest, newest = Infinity) =>
  (major, minor) =>
    major === 1 && minor >= oldest && minor <= newest;

function provider(name, version) {
  return { package: `terraform-provider-${name}`, version, path: "plugins" };
}

/**
 * `package` and `version` are the pin on conda-forge, and `path` is what to hand out from it.
 * With `accepts`, a copy on PATH serves as well if the version that it prints for `ask` will do.
 */
export const PROGRAMS = {
  terraform: { package: "terraform", version: "1.15.5", path: "bin/terraform", ask: VERSION, accepts: minorOfOne(15) },
  "terraform-any": {
    package: "terraform",
    version: "1.15.5",
    path: "bin/terraform",
    ask: VERSION,
    accepts: minorOfOne(3),
  },
  "terraform-oldest": {
    package: "terraform",
    version: "1.3.9",
    path: "bin/terraform",
    ask: VERSION,
    accepts: minorOfOne(3, 3),
  },
  tofu: { package: "opentofu", version: "1.11.5", path: "bin/tofu", ask: VERSION, accepts: minorOfOne(11) },
  "kube-apiserver": {
    package: "kubernetes-server",
    version: "1.34.3",
    path: "bin/kube-apiserver",
    ask: VERSION,
    accepts: minorOfOne(34),
    fallback: EMBEDDED,
  },
  "kube-controller-manager": {
    package: "kubernetes-server",
    version: "1.34.3",
    path: "bin/kube-controller-manager",
    ask: VERSION,
    accepts: minorOfOne(34),
    fallback: EMBEDDED,
  },
  etcd: {
    package: "etcd",
    version: "3.4.16",
    path: "bin/etcd",
    ask: VERSION,
    accepts: (major, minor) => major === 3 && minor >= 4,
    fallback: EMBEDDED,
  },
  kubectl: {
    package: "kubernetes-client",
    version: "1.34.3",
    path: "bin/kubectl",
    ask: ["version", "--client"],
    accepts: minorOfOne(33),
  },
  "node-oldest": {
    package: "nodejs",
    version: "20.20.2",
    path: "bin/node",
    ask: VERSION,
    accepts: (major) => major === 20,
  },
  "node-lts": {
    package: "nodejs",
    version: "24.16.0",
    path: "bin/node",
    ask: VERSION,
    accepts: (major) => major === 24,
  },
  aws: { package: "awscli", version: "2.36.47", path: "bin/aws", ask: VERSION, accepts: (major) => major === 2 },
  actionlint: {
    package: "actionlint",
    version: "1.7.12",
    path: "bin/actionlint",
    ask: VERSION,
    accepts: minorOfOne(7),
  },
  gpg: { package: "gnupg", version: "2.5.18", path: "bin/gpg", ask: VERSION, accepts: (major) => major === 2 },
  unzip: { package: "unzip", version: "6.0", path: "bin/unzip", ask: ["-v"], accepts: (major) => major === 6 },
  terragrunt: { package: "terragrunt", version: "1.0.6", path: "bin/terragrunt", ask: VERSION, accepts: minorOfOne(0) },
  "provider-aws": provider("aws", "6.46.0"),
  "provider-aws-5": provider("aws", "5.100.0"),
  "provider-cloudinit": provider("cloudinit", "2.4.0"),
  "provider-helm": provider("helm", "3.1.2"),
  "provider-http": provider("http", "3.6.0"),
  "provider-kubernetes": provider("kubernetes", "3.1.0"),
  "provider-null": provider("null", "3.3.0"),
  "provider-time": provider("time", "0.14.0"),
  "provider-tls": provider("tls", "4.3.0"),
};

/** Only the real terraform-aws-modules/eks needs these, and CI has no checkout of it. */
const FOR_THE_MODULE = ["provider-cloudinit", "provider-null", "provider-tls"];

export const SETS = {
  demo: ["terraform-any"],
  bench: ["terraform", "kube-apiserver", "etcd", "aws", "provider-http", "provider-kubernetes"],
  lab: ["kube-apiserver", "kube-controller-manager", "etcd"],
  module: FOR_THE_MODULE,
  test: ["terraform-any", "kube-apiserver", "kube-controller-manager", "etcd"],
  "test:slow": Object.keys(PROGRAMS).filter((name) => !FOR_THE_MODULE.includes(name)),
};
