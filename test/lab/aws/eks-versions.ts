import type { Routes } from "./eks-common.ts";

/** As of December 2026. */
export const VERSIONS: Record<string, string> = {
  "1.36": "STANDARD_SUPPORT",
  "1.35": "STANDARD_SUPPORT",
  "1.34": "EXTENDED_SUPPORT",
};

/** A version is only a label: every cluster runs the same API server. */
export const VERSION_ROUTES: Routes = {
  DescribeClusterVersions: [
    "GET /cluster-versions",
    () => ({
      clusterVersions: Object.entries(VERSIONS).map(([clusterVersion, versionStatus]) => ({
        clusterVersion,
        versionStatus,
        clusterType: "eks",
      })),
    }),
  ],
};
